/* engram_copy(). */
#include "store/copy.h"

#include "memory/handle.h"

static engram_status copy_to(engram *memory, engram *destination, engram_error *err)
{
    engram_store *to = NULL;
    engram_tally copied = {0};
    engram_status st = engram_need_store(memory, false, err);
    if (st == ENGRAM_OK) st = engram_connect(destination, true, &memory->observer, &to, err);
    if (st == ENGRAM_OK) st = engram_store_copy(memory->store, to, &copied, err);
    if (st == ENGRAM_OK) memory->tally = copied;
    engram_store_close(to);
    return st;
}

engram_status engram_copy(engram *memory, const char *store, engram_tally *tally, engram_error *err)
{
    engram *destination = NULL;
    engram_options options = {.size = sizeof options, .store = store ? store : ""};
    engram_status st = engram_enter(memory, err);
    if (st == ENGRAM_OK) st = engram_open(&options, &destination, err);
    if (st == ENGRAM_OK) st = copy_to(memory, destination, err);
    engram_close(destination);
    return engram_leave(memory, st, tally);
}
