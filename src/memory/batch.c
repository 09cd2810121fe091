#include "memory/batch.h"

#include "base/clock.h"
#include "base/number.h"
#include "memory/handle.h"
#include "memory/opening.h"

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
