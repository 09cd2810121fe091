#include "memory/prefix.h"

#include "base/clock.h"
#include "base/number.h"
#include "memory/handle.h"

static engram_run chunk_of(engram_run tokens, size_t index)
{
    size_t first = index * ENGRAM_CHUNK_TOKENS;
    return (engram_run){tokens.tokens + first,
                        engram_min(ENGRAM_CHUNK_TOKENS, tokens.n_tokens - first)};
}

static void name_chunks(const engram_digest *maker, engram_run tokens, int64_t document,
                        engram_held_list *chunks)
{
    engram_digest key = *maker;
    int64_t now = engram_epoch_us();
    for (size_t i = 0; i < chunks->n; i++) {
        engram_run run = chunk_of(tokens, i);
        key = engram_digest_chain(&key, run.tokens, run.n_tokens * sizeof *run.tokens);
        /* A chunk is no use without those before it, so each is dated a little earlier than they
         * are, and is evicted first. */
        chunks->items[i].entry = (engram_kv_entry){
            .key = key, .maker = *maker, .document = document, .time = now - (int64_t)i};
    }
}

static engram_status compute_chunk(engram_engine *engine, engram_context *context, engram_run run,
                                   engram_held *chunk, engram_error *err)
{
    size_t first = engram_context_position(context);
    double start = engram_now_ms();
    engram_state state = {0};
    engram_status st = engram_context_extend(context, run, false, err);
    if (st == ENGRAM_OK) st = engram_context_save(context, first, &state, err);
    chunk->entry.cost_ms = engram_now_ms() - start;
    if (st == ENGRAM_OK) st = engram_held_make(engine, &engram_codec_exact, &state, chunk, err);
    if (st == ENGRAM_OK) engram_held_keep(engine, chunk, 1);
    engram_state_free(&state);
    return st;
}

static engram_status compute_rest(engram_engine *engine, engram_run tokens,
                                  engram_held_list *chunks, size_t n_found, engram_error *err)
{
    engram_context *context = NULL;
    engram_status st =
        engram_need_kv_context(engine, ENGRAM_FOR_READING, tokens.n_tokens, &context, err);
    if (st != ENGRAM_OK) return st;
    engram_context_clear(context, 0);
    if (n_found > 0) {
        engram_held_list found = {chunks->items, n_found};
        engram_held_keep(engine, found.items, found.n);
        st = engram_held_restore(engine, context, &found, NULL, err);
    }

    size_t start = n_found * ENGRAM_CHUNK_TOKENS;
    bool long_enough = chunks->n > 1;
    for (size_t i = n_found; st == ENGRAM_OK && i < chunks->n; i++) {
        if (long_enough)
            engram_progress(&engine->memory->observer, "reading", "tokens",
                            i * ENGRAM_CHUNK_TOKENS - start, tokens.n_tokens - start);
        st = compute_chunk(engine, context, chunk_of(tokens, i), &chunks->items[i], err);
    }
    if (st == ENGRAM_OK && long_enough)
        engram_progress(&engine->memory->observer, "reading", "tokens", tokens.n_tokens - start,
                        tokens.n_tokens - start);
    engram_drop_context(engine, ENGRAM_FOR_READING); /* it holds a second copy of it all */
    return st;
}

engram_status engram_prefix_obtain(engram_engine *engine, engram_run tokens, int64_t document,
                                   engram_held_list *chunks, engram_error *err)
{
    engram_status st =
        engram_held_list_init(chunks, engram_groups(tokens.n_tokens, ENGRAM_CHUNK_TOKENS), err);
    name_chunks(&engine->maker, tokens, document, chunks);
    for (size_t i = 0; st == ENGRAM_OK && i < chunks->n; i++) {
        st = engram_held_fetch(engine, &engram_codec_exact, &chunks->items[i], err);
        if (st == ENGRAM_OK && chunks->items[i].piece.n_tokens == 0)
            return compute_rest(engine, tokens, chunks, i, err);
    }
    return st;
}

void engram_prefix_settle(engram_engine *engine, const engram_held_list *chunks)
{
    engram_store *store = engine->memory->store;
    const engram_kv_entry *last = &chunks->items[chunks->n - 1].entry;
    engram_status st = engram_store_begin(store, ENGRAM_TO_WRITE_NOW, NULL);
    if (st != ENGRAM_OK) return; /* bookkeeping, which the next use will do */
    for (size_t i = 0; st == ENGRAM_OK && i < chunks->n; i++)
        st = engram_store_use_kv(store, &chunks->items[i].entry, NULL);
    if (st == ENGRAM_OK) st = engram_store_unlink_prefixes(store, last->document, last, NULL, NULL);
    engram_store_end(store, st, NULL);
}

engram_status engram_need_opening(engram_engine *engine, engram_error *err)
{
    if (engine->opening_kv.n > 0) return ENGRAM_OK;
    engram_status st =
        engram_prefix_obtain(engine, engram_run_of(&engine->opening), 0, &engine->opening_kv, err);
    if (st != ENGRAM_OK) engram_held_list_free(&engine->opening_kv);
    return st;
}

engram_status engram_open_context(engram_engine *engine, engram_purpose purpose, size_t n_more,
                                  engram_context **out, engram_error *err)
{
    size_t n_cells = engram_n_tokens(&engine->opening) + n_more;
    engram_status st = ENGRAM_OK;
    if (!engine->has_geometry) st = engram_need_kv_context(engine, purpose, n_cells, out, err);
    if (st == ENGRAM_OK) st = engram_need_opening(engine, err);
    if (st == ENGRAM_OK) st = engram_need_kv_context(engine, purpose, n_cells, out, err);
    return st == ENGRAM_OK ? engram_held_restore(engine, *out, &engine->opening_kv, NULL, err) : st;
}
