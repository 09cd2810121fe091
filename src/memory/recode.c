#include "memory/recode.h"

#include "memory/backlog.h"
#include "memory/batch.h"
#include "memory/coding_fit.h"
#include "memory/handle.h"

typedef struct {
    uint64_t n_passages, n_tokens;
} effort;

typedef struct {
    engram_engine *engine;
    effort *read;
    const engram_codec *codec; /* NULL until there is something to recode */
    bool trusts_int8;
    engram_held_list kv;
    size_t reread[ENGRAM_MAX_RUNS]; /* indices into the lot */
    engram_error refusal;           /* the last */
} job;

/* Losses would add up, so a piece is a source only if it has lost next to nothing. With outliers
 * in its keys a model can lose much to int8, and f16 has to be what it says. */
static engram_status need_codec(job *j, engram_error *err)
{
    if (j->codec) return ENGRAM_OK;
    engram_status st = engram_coding_choose(j->engine, &j->codec, err);
    if (st != ENGRAM_OK || !j->codec->book) return st;
    const engram_losses *losses = &j->codec->book->losses;
    j->trusts_int8 = losses->int8 <= engram_noise_of(losses) + ENGRAM_KL_BUDGET / 2;
    return ENGRAM_OK;
}

/* A codebook has its own copy of even f16 or int8, on which "auto" may have settled. */
static bool is_recoded(const job *j, const engram_codec *codec)
{
    return codec && codec->book == j->codec->book &&
           memcmp(codec->kind.magic, j->codec->kind.magic, sizeof codec->kind.magic) == 0;
}

static bool is_source(const job *j, const engram_codec *codec)
{
    return codec == &engram_codec_f16 || (codec == &engram_codec_int8 && j->trusts_int8);
}

static engram_status convert(const job *j, engram_held *held, engram_error *err)
{
    engram_state state;
    engram_status st = engram_piece_decode(&held->piece, &j->engine->geometry, &state, err);
    if (st == ENGRAM_OK) st = engram_held_make(j->engine, j->codec, &state, held, err);
    engram_state_free(&state);
    return st;
}

static engram_status take_fresh(size_t index, const engram_state *state, double cost_ms, void *user,
                                engram_error *err)
{
    const job *j = user;
    engram_held *held = &j->kv.items[j->reread[index]];
    held->entry.cost_ms = cost_ms;
    j->read->n_passages++;
    j->read->n_tokens += state->n_tokens;
    return engram_held_make(j->engine, j->codec, state, held, err);
}

static engram_status commit(job *j, engram_error *err)
{
    engram *memory = j->engine->memory;
    engram_status st = engram_store_begin(memory->store, ENGRAM_TO_WRITE, err);
    if (st != ENGRAM_OK) return st;
    st = engram_coding_keep(j->engine, j->codec, err);
    for (const engram_held *held = j->kv.items; held < j->kv.items + j->kv.n; held++) {
        if (st != ENGRAM_OK || held->made.size == 0) continue;
        engram_error refusal;
        st = engram_store_put_kv(memory->store, &held->entry, &held->made, &refusal, err);
        if (refusal.code != ENGRAM_OK) j->refusal = refusal;
        if (st != ENGRAM_OK || refusal.code != ENGRAM_OK) continue;
        memory->tally.n_recoded++;
        if (held->stored.size > held->made.size)
            memory->tally.n_bytes_freed += held->stored.size - held->made.size;
    }
    return engram_store_end(memory->store, st, err);
}

static engram_status recode_lot(const engram_lot *lot, void *user, engram_error *err)
{
    job *j = user;
    engram_run runs[ENGRAM_MAX_RUNS];
    size_t n_reread = 0, n_changed = 0;
    engram_status st = engram_held_list_init(&j->kv, lot->n, err);
    for (size_t i = 0; st == ENGRAM_OK && i < lot->n; i++) {
        engram_held *held = &j->kv.items[i];
        held->entry = engram_passage_entry(j->engine, &lot->digests[i]);
        st = engram_held_fetch(j->engine, NULL, held, err);
        if (st != ENGRAM_OK || (held->piece.n_tokens == 0 && !held->damaged)) continue;
        st = need_codec(j, err);
        if (st != ENGRAM_OK || is_recoded(j, held->piece.codec)) continue;
        n_changed++;
        if (is_source(j, held->piece.codec)) {
            st = convert(j, held, err);
        } else {
            j->reread[n_reread] = i;
            runs[n_reread++] = engram_run_of(&lot->tokens[i]);
        }
    }
    if (st == ENGRAM_OK) st = engram_read_alone(j->engine, runs, n_reread, take_fresh, j, err);
    if (st == ENGRAM_OK && n_changed > 0) st = commit(j, err);
    engram_held_list_free(&j->kv);
    return st;
}

static engram_status recode_engine(engram_engine *engine, effort *read, engram_error *err)
{
    engram_context *context = NULL;
    engram_status st = engram_need_reading_context(engine, &context, err);
    if (st != ENGRAM_OK || !engine->has_geometry) return st;

    job j = {engine, read};
    st = engram_clear_backlog(
        engine->memory, &(engram_backlog){ENGRAM_NOBODY, engine->model, "recoding", recode_lot, &j},
        err);
    if (j.refusal.code != ENGRAM_OK)
        engram_warn(&engine->memory->observer, "%s; some KV keeps its old codec",
                    j.refusal.message);
    return st;
}

engram_status engram_recode(engram *memory, engram_error *err)
{
    engram_stats stats = {0};
    effort read = {0};
    engram_engine *searcher = NULL;
    engram_status st = engram_store_count(memory->store, &stats, err);
    if (st != ENGRAM_OK || stats.n_passage_kv == 0) return st;
    st = engram_find_searcher(memory, &searcher, err);
    if (st == ENGRAM_OK) st = recode_engine(&memory->engine, &read, err);
    if (st == ENGRAM_OK && searcher != &memory->engine) st = recode_engine(searcher, &read, err);
    /* A backlog counts every passage, even those that were only looked at. */
    memory->tally.n_passages_read = read.n_passages;
    memory->tally.n_tokens_read = read.n_tokens;
    return st;
}
