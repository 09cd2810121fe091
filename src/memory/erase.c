#include "memory/erase.h"

#include "memory/handle.h"
#include "memory/purge.h"
#include "store/branches.h"

bool engram_room_was_made(engram *memory, engram_status outcome)
{
    return outcome == ENGRAM_ERR_FULL && memory->store && engram_store_make_room(memory->store);
}

void engram_erase_traces(engram *memory)
{
    engram_error cause;
    engram_purge_condemned(memory);
    engram_status st;
    do st = engram_store_erase(memory->store, &memory->tally.n_bytes_freed, &cause);
    while (engram_room_was_made(memory, st));
    if (st != ENGRAM_OK)
        engram_warn(
            &memory->observer,
            "%s; the text is gone, but traces may stay in the store's files until `engram gc`",
            cause.message);
    if (st == ENGRAM_ERR_CANCELLED) memory->observer.cancelled = false; /* it has been heeded */
}

static engram_status cut_prompts(engram *memory, engram_error *err)
{
    engram_status st = engram_enter(memory, err);
    if (st == ENGRAM_OK) st = engram_need_store(memory, false, err);
    if (st == ENGRAM_OK) st = engram_store_begin(memory->store, ENGRAM_TO_WRITE, err);
    if (st == ENGRAM_OK)
        st = engram_store_end(
            memory->store,
            engram_store_cut_all_branches(memory->store, &memory->tally.n_bytes_freed, err), err);
    return st;
}

engram_status engram_forget_prompts(engram *memory, engram_tally *tally, engram_error *err)
{
    engram_status st;
    do st = cut_prompts(memory, err);
    while (engram_room_was_made(memory, st));
    if (st == ENGRAM_OK) engram_erase_traces(memory);
    return engram_leave(memory, st, st == ENGRAM_OK ? tally : NULL);
}
