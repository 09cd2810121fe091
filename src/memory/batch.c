#include "memory/batch.h"

#include "base/clock.h"
#include "base/number.h"
#include "memory/handle.h"
#include "memory/opening.h"
#include "memory/thaw.h"

#include <stdlib.h>

bool engram_batch_has_room(size_t n_runs, size_t n_tokens, size_t n_more)
{
    return n_runs == 0 || (n_runs < ENGRAM_MAX_RUNS && n_tokens + n_more <= ENGRAM_MAX_BATCH);
}

typedef struct {
    engram_reading_fn *visit;
    void *user;
    size_t first, n_tokens;
    double started, ms_per_token;
} batch;

static engram_status relay(size_t index, const engram_state *state, void *user, engram_error *err)
{
    batch *b = user;
    if (index == 0) b->ms_per_token = (engram_now_ms() - b->started) / (double)b->n_tokens;
    return b->visit(b->first + index, state, b->ms_per_token * (double)state->n_tokens, b->user,
                    err);
}

engram_status engram_read_alone(engram_engine *engine, const engram_run *runs, size_t n,
                                engram_reading_fn *visit, void *user, engram_error *err)
{
    engram_status st = ENGRAM_OK;
    for (size_t first = 0, end = 0; st == ENGRAM_OK && first < n; first = end) {
        batch b = {.visit = visit, .user = user, .first = first};
        while (end < n && engram_batch_has_room(end - first, b.n_tokens, runs[end].n_tokens))
            b.n_tokens += runs[end++].n_tokens;

        engram_context *context = NULL;
        st = engram_open_context(engine, ENGRAM_FOR_READING,
                                 engram_max(b.n_tokens, ENGRAM_MAX_BATCH), &context, err);
        b.started = engram_now_ms();
        if (st == ENGRAM_OK)
            st = engram_context_branch(context, runs + first, end - first, relay, &b, err);
    }
    return st;
}

typedef struct {
    engram_engine *engine;
    engram_held *next; /* at or before the next that has no KV */
} gaps;

static engram_status fill_gap(size_t index, const engram_state *state, double cost_ms, void *user,
                              engram_error *err)
{
    (void)index;
    gaps *g = user;
    while (g->next->piece.n_tokens > 0) g->next++;
    g->next->entry.cost_ms = cost_ms;
    return engram_coding_make(g->engine, state, g->next, err);
}

engram_status engram_obtain_passages(engram_engine *engine, const engram_digest *digests,
                                     const engram_run *runs, size_t n, engram_held_list *out,
                                     engram_error *err)
{
    size_t n_missing = 0;
    engram_run *missing = calloc(n + 1, sizeof *missing);
    engram_status st = missing ? engram_held_list_init(out, n, err) : engram_fail_nomem(err);
    for (size_t i = 0; st == ENGRAM_OK && i < n; i++) {
        engram_held *held = &out->items[i];
        held->entry = engram_passage_entry(engine, &digests[i]);
        st = engram_held_fetch(engine, NULL, held, err);
        if (st == ENGRAM_OK && held->piece.n_tokens == 0 && !held->damaged)
            st = engram_thaw(engine, held, err);
        if (held->piece.n_tokens == 0) missing[n_missing++] = runs[i];
    }
    if (st == ENGRAM_OK)
        st = engram_read_alone(engine, missing, n_missing, fill_gap, &(gaps){engine, out->items},
                               err);
    free(missing);
    return st;
}

engram_kv_entry engram_passage_entry(const engram_engine *engine, const engram_digest *passage)
{
    const engram_digest *maker = &engine->reading;
    return (engram_kv_entry){
        .key = engram_digest_chain(maker, passage->bytes, sizeof passage->bytes),
        .maker = *maker,
        .passage = passage,
        .time = engram_epoch_us(),
    };
}
