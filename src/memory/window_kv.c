#include "memory/window.h"

#include "base/clock.h"
#include "memory/mend.h"
#include "memory/prefix.h"
#include "memory/reader.h"

#include <stdlib.h>

/* The i-th part of a prompt that has the sink and then n turns. */
static engram_hot *part(engram_window *w, size_t n, size_t i)
{
    return i == 0 ? &w->sink : engram_window_turn(w, n - i);
}

static engram_status test_splicing(engram_window *w, engram_purpose purpose, engram_error *err)
{
    engram_engine *engine = w->engine;
    engram_context *context = NULL;
    engram_error cause;
    engram_status st = engram_need_kv_context(engine, purpose, w->size, &context, &cause);
    if (st == ENGRAM_OK && !engine->geometry.recurrent)
        st = engram_find_if_splices(engine, &w->splices, &cause);
    if (st != ENGRAM_OK && st != ENGRAM_ERR_UNSUPPORTED)
        return engram_fail(err, st, "%s", cause.message);
    if (!w->splices)
        engram_warn(&engine->memory->observer,
                    "this model's KV cannot be spliced, so what is recalled will be evaluated from "
                    "its text");
    w->tested = true;
    return ENGRAM_OK;
}

engram_status engram_window_context(engram_window *w, engram_purpose purpose, engram_context **out,
                                    engram_error *err)
{
    engram_status st = w->tested ? ENGRAM_OK : test_splicing(w, purpose, err);
    return st == ENGRAM_OK ? engram_need_context(w->engine, purpose, w->size, out, err) : st;
}

/* ---- As pieces ---- */

/* Lays out the first n_parts of a prompt of n turns, and then the blocks. */
static engram_status splice(engram_window *w, size_t n, size_t n_parts,
                            const engram_held_list *blocks, engram_context *context,
                            engram_error *err)
{
    engram_context_clear(context, 0);
    if (n_parts == 0) return ENGRAM_OK;
    engram_piece *pieces = calloc(n_parts + blocks->n, sizeof *pieces);
    if (!pieces) return engram_fail_nomem(err);
    for (size_t i = 0; i < n_parts; i++) pieces[i] = part(w, n, i)->kv.piece;
    for (size_t i = 0; i < blocks->n; i++) pieces[n_parts + i] = blocks->items[i].piece;
    engram_status st =
        engram_restore_pieces(w->engine, context, pieces, n_parts + blocks->n, n_parts, err);
    free(pieces);
    return st;
}

static engram_status save(engram_window *w, engram_hot *hot, engram_context *context, size_t first,
                          double cost_ms, engram_error *err)
{
    engram_state state;
    engram_status st = engram_context_save(context, first, &state, err);
    if (st == ENGRAM_OK) st = engram_held_make(w->engine, &engram_codec_f16, &state, &hot->kv, err);
    engram_state_free(&state);
    if (st != ENGRAM_OK) return st;
    hot->kv.entry.cost_ms = cost_ms;
    hot->kv.entry.time = engram_epoch_us();
    if (hot != &w->sink) engram_held_keep(w->engine, &hot->kv, 1);
    return ENGRAM_OK;
}

/* The sink holds the system prompt, so it is stored only for as long as a turn's KV is. */
static void keep_sink(engram_window *w)
{
    engram_held *held = &w->sink.kv;
    if (engram_window_count(w) == 0 || held->piece.n_tokens == 0) return;
    held->entry.document = engram_window_turn(w, 0)->kv.entry.document;
    held->entry.time = engram_epoch_us();
    engram_held_keep(w->engine, held, 1);
}

engram_status engram_window_capture(engram_window *w, engram_context *context, size_t first,
                                    double cost_ms, engram_error *err)
{
    engram_hot *hot = engram_window_turn(w, 0);
    /* A model can spell its reply in more tokens than the tokenizer would. */
    if (!w->splices || engram_context_position(context) - first > engram_n_tokens(&hot->tokens))
        return ENGRAM_OK;
    keep_sink(w);
    engram_status st = save(w, hot, context, first, cost_ms, err);
    return st == ENGRAM_ERR_UNSUPPORTED ? ENGRAM_OK : st; /* it has left a sliding layer's sight */
}

/* Evaluates the parts from `first` up to `end`, behind those before them. */
static engram_status evaluate(engram_window *w, size_t n, size_t first, size_t end,
                              size_t *n_evaluated, engram_error *err)
{
    const engram_observer *observer = &w->engine->memory->observer;
    size_t total = 0;
    for (size_t i = first; i < end; i++) total += engram_n_tokens(&part(w, n, i)->tokens);

    engram_context *context = NULL;
    engram_status st = engram_need_kv_context(w->engine, ENGRAM_FOR_READING,
                                              end == 1 ? total : w->size, &context, err);
    if (st == ENGRAM_OK) st = splice(w, n, first, &(engram_held_list){0}, context, err);
    for (size_t i = first; st == ENGRAM_OK && i < end; i++) {
        engram_hot *hot = part(w, n, i);
        size_t position = engram_context_position(context);
        double start = engram_now_ms();
        st = engram_context_extend(context, engram_run_of(&hot->tokens), false, err);
        if (st == ENGRAM_OK && hot->kv.piece.n_tokens == 0)
            st = save(w, hot, context, position, engram_now_ms() - start, err);
        *n_evaluated += engram_n_tokens(&hot->tokens);
        if (total > ENGRAM_MAX_BATCH)
            engram_progress(observer, "reading the latest turns", "tokens", *n_evaluated, total);
    }
    engram_drop_context(w->engine, ENGRAM_FOR_READING); /* it holds a second copy of it all */
    if (st == ENGRAM_OK) keep_sink(w);
    return st;
}

static engram_status obtain_pieces(engram_window *w, size_t n, size_t *n_evaluated,
                                   engram_error *err)
{
    size_t first = SIZE_MAX, end = 0; /* of the parts that are missing */
    engram_status st = ENGRAM_OK;
    for (size_t i = 0; st == ENGRAM_OK && i <= n; i++) {
        engram_held *held = &part(w, n, i)->kv;
        if (held->piece.n_tokens == 0)
            st = engram_held_fetch(w->engine, &engram_codec_f16, held, err);
        if (held->piece.n_tokens > 0) continue;
        if (end == 0) first = i;
        end = i + 1;
    }
    return st == ENGRAM_OK && end > 0 ? evaluate(w, n, first, end, n_evaluated, err) : st;
}

static engram_status restore_pieces(engram_window *w, size_t n, const engram_held_list *blocks,
                                    engram_context *context, engram_result *result,
                                    engram_error *err)
{
    size_t n_evaluated = 0, n_tokens = 0;
    engram_status st = obtain_pieces(w, n, &n_evaluated, err);
    if (st == ENGRAM_OK) st = splice(w, n, n + 1, blocks, context, err);
    for (size_t i = 0; i <= n; i++) {
        const engram_held *held = &part(w, n, i)->kv;
        n_tokens += held->piece.n_tokens;
        if (n_evaluated == 0) result->reading_ms += held->entry.cost_ms;
    }
    result->n_evaluated += (uint32_t)n_evaluated;
    result->n_restored += (uint32_t)(n_tokens > n_evaluated ? n_tokens - n_evaluated : 0);
    return st;
}

/* ---- As a prefix ---- */

/* With no result, the prefix is only stored. */
static engram_status obtain_prefix(engram_window *w, size_t n, engram_context *context,
                                   engram_result *result, engram_error *err)
{
    engram_buffer tokens = {0};
    for (size_t i = 0; i <= n; i++)
        engram_buffer_put(&tokens, part(w, n, i)->tokens.data, part(w, n, i)->tokens.size);
    int64_t document = n > 0 ? part(w, n, 1)->kv.entry.document : 0;

    engram_prefix prefix = {0};
    engram_status st = engram_buffer_status(&tokens, err);
    if (st == ENGRAM_OK && document)
        st = engram_prefix_obtain(w->engine, context, engram_run_of(&tokens), document, &prefix,
                                  err);
    if (st == ENGRAM_OK && document) engram_prefix_settle(w->engine, &prefix);
    bool obtained = st == ENGRAM_OK && document;
    if (st == ENGRAM_ERR_UNSUPPORTED) st = ENGRAM_OK; /* the result will count it as evaluated */

    if (st == ENGRAM_OK && result) {
        st =
            engram_prefix_restore(w->engine, &prefix, obtained ? prefix.n_chunks : 0, context, err);
        if (st == ENGRAM_OK && !obtained)
            st = engram_context_extend(context, engram_run_of(&tokens), false, err);
        size_t n_restored = obtained ? prefix.n_restored : 0;
        result->n_restored += (uint32_t)n_restored;
        result->n_evaluated += (uint32_t)(engram_n_tokens(&tokens) - n_restored);
        result->reading_ms += prefix.reading_ms;
    }
    engram_prefix_free(&prefix);
    engram_buffer_free(&tokens);
    return st;
}

/* ---- Either way ---- */

engram_status engram_window_warm(engram_window *w, size_t n, engram_error *err)
{
    if (w->splices) return obtain_pieces(w, n, &(size_t){0}, err);
    engram_context *context = NULL;
    engram_status st = engram_window_context(w, ENGRAM_FOR_ANSWERING, &context, err);
    return st == ENGRAM_OK ? obtain_prefix(w, n, context, NULL, err) : st;
}

engram_status engram_window_restore(engram_window *w, size_t n, const engram_held_list *blocks,
                                    engram_context *context, engram_result *result,
                                    engram_error *err)
{
    return w->splices ? restore_pieces(w, n, blocks, context, result, err)
                      : obtain_prefix(w, n, context, result, err);
}

void engram_window_release(engram_window *w, int64_t conversation)
{
    engram_store *store = w->engine->memory->store;
    size_t n = engram_window_count(w);
    if (w->whole || n == 0 || engram_store_begin(store, ENGRAM_TO_WRITE_NOW, NULL) != ENGRAM_OK)
        return; /* bookkeeping, which the next turn will do */
    uint64_t first = engram_window_turn(w, n - 1)->turn.number;
    engram_store_end(store, engram_store_release_turns(store, conversation, first, NULL, NULL),
                     NULL);
}
