#include "memory/held.h"

#include "memory/handle.h"
#include "memory/thaw.h"

#include <stdlib.h>

engram_status engram_held_list_init(engram_held_list *list, size_t n, engram_error *err)
{
    list->items = calloc(n + 1, sizeof *list->items);
    list->n = list->items ? n : 0;
    return list->items ? ENGRAM_OK : engram_fail_nomem(err);
}

void engram_held_free(engram_held *held)
{
    engram_file_unmap(&held->stored);
    engram_buffer_free(&held->made);
    engram_buffer_free(&held->thawed);
}

void engram_held_list_free(engram_held_list *list)
{
    for (size_t i = 0; i < list->n; i++) engram_held_free(&list->items[i]);
    free(list->items);
    *list = (engram_held_list){0};
}

engram_status engram_held_fetch(engram_engine *engine, const engram_codec *codec, engram_held *held,
                                engram_error *err)
{
    if (!engine->memory->store) return ENGRAM_OK;
    engram_error cause;
    engram_kv_entry *entry = &held->entry;
    engram_status st = engram_store_get_kv(engine->memory->store, &entry->key, &held->stored,
                                           &entry->cost_ms, &cause);
    if (st == ENGRAM_OK && codec)
        st = engram_piece_open(codec, &engine->geometry, &entry->key, held->stored.bytes,
                               held->stored.size, &held->piece, &cause);
    else if (st == ENGRAM_OK)
        st = engram_coding_open(engine, &entry->key, held->stored.bytes, held->stored.size,
                                &held->piece, &cause);
    if (st == ENGRAM_OK) return st;

    engram_file_unmap(&held->stored);
    held->damaged = st == ENGRAM_ERR_CORRUPT;
    if (held->damaged)
        engram_warn(&engine->memory->observer, "%s; reading its text again", cause.message);
    else if (st != ENGRAM_ERR_NOT_FOUND)
        return engram_fail(err, st, "%s", cause.message);
    return ENGRAM_OK;
}

engram_status engram_held_make(engram_engine *engine, const engram_codec *codec,
                               const engram_state *state, engram_held *held, engram_error *err)
{
    engram_status st = engram_piece_encode(codec, state, &held->entry.key, &held->made, err);
    if (st != ENGRAM_OK) return st;
    return engram_piece_open(codec, &engine->geometry, &held->entry.key, held->made.data,
                             held->made.size, &held->piece, err);
}

static void warn_unstored(engram_engine *engine, const engram_error *cause)
{
    if (!engine->memory->warned_of_unstored)
        engram_warn(&engine->memory->observer,
                    "%s; KV that was not stored will be made again when it is needed",
                    cause->message);
    engine->memory->warned_of_unstored = true;
}

engram_status engram_held_put(engram_engine *engine, const engram_held *held, engram_error *err)
{
    if (engine->memory->keeps_no_kv) return ENGRAM_OK;
    engram_error refusal;
    engram_status st =
        engram_store_put_kv(engine->memory->store, &held->entry, &held->made, &refusal, err);
    if (st == ENGRAM_OK && refusal.code != ENGRAM_OK)
        warn_unstored(engine, &refusal);
    else if (st == ENGRAM_OK && held->piece.codec)
        st = engram_coding_keep(engine, held->piece.codec, err);
    return st;
}

void engram_held_keep(engram_engine *engine, const engram_held *held, size_t n)
{
    if (!engine->memory->store) return;
    engram_error err;
    bool any_made = false;
    for (size_t i = 0; i < n; i++) any_made |= held[i].made.size > 0;

    engram_status st = engram_store_begin(engine->memory->store, ENGRAM_TO_WRITE_NOW, &err);
    if (st == ENGRAM_OK) {
        for (size_t i = 0; st == ENGRAM_OK && i < n; i++) {
            if (held[i].made.size > 0) st = engram_held_put(engine, &held[i], &err);
            if (st == ENGRAM_OK) st = engram_thaw_keep(engine, &held[i], &err);
            if (st == ENGRAM_OK)
                st = engram_store_use_kv(engine->memory->store, &held[i].entry, &err);
        }
        st = engram_store_end(engine->memory->store, st, &err);
    }
    if (st != ENGRAM_OK && st != ENGRAM_ERR_CANCELLED && any_made) warn_unstored(engine, &err);
}

void engram_count_held(engram_result *result, const engram_held_list *list, bool at_hand)
{
    for (const engram_held *held = list->items; held < list->items + list->n; held++) {
        bool restored = at_hand || held->made.size == 0;
        *(restored ? &result->n_restored : &result->n_evaluated) += (uint32_t)held->piece.n_tokens;
        if (restored) result->reading_ms += held->entry.cost_ms;
    }
}

engram_status engram_held_splice(engram_engine *engine, const engram_held_list *first,
                                 const engram_held_list *second, bool transposed, engram_state *out,
                                 engram_error *err)
{
    *out = (engram_state){0};
    size_t n = first->n + (second ? second->n : 0);
    engram_piece *pieces = calloc(n, sizeof *pieces);
    if (!pieces) return engram_fail_nomem(err);
    for (size_t i = 0; i < first->n; i++) pieces[i] = first->items[i].piece;
    for (size_t i = first->n; second && i < n; i++) pieces[i] = second->items[i - first->n].piece;

    engram_status st = engram_splice(pieces, n, &engine->geometry, transposed,
                                     engine->memory->n_threads, out, err);
    free(pieces);
    return st;
}

engram_status engram_held_restore(engram_engine *engine, engram_context *context,
                                  const engram_held_list *first, const engram_held_list *second,
                                  engram_error *err)
{
    engram_state state;
    engram_status st =
        engram_held_splice(engine, first, second, engram_context_transposed(context), &state, err);
    if (st == ENGRAM_OK) st = engram_context_restore(context, &state, err);
    engram_state_free(&state);
    return st;
}
