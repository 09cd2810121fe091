#include "memory/peruse.h"

#include "base/clock.h"
#include "memory/backlog.h"
#include "memory/batch.h"
#include "memory/cool.h"
#include "memory/handle.h"
#include "sketch/keys.h"
#include "sketch/values.h"
#include "store/readings.h"

enum { KEYS, VALUES, PRINT, N_SKETCHES };

/* Buffers are used again from lot to lot. */
typedef struct {
    engram_engine *engine;
    const engram_lot *lot;
    bool keeps_kv;
    engram_held_list kv;
    size_t missing[ENGRAM_MAX_RUNS]; /* the passages that the model has to read */
    int64_t readers[N_SKETCHES];     /* 0 for what is not made */
    engram_buffer sketches[ENGRAM_MAX_RUNS][N_SKETCHES];

    /* KV read ahead is dated a day back, so that it evicts none that questions have been using, and
     * each entry before the last, so that a job larger than the budget does not evict its own. */
    int64_t date;
} job;

static engram_status sketch(job *j, size_t i, const engram_state *state, engram_error *err)
{
    const engram_digest *digest = &j->lot->digests[i];
    engram_buffer *out = j->sketches[i];
    engram_status st = engram_keys_encode(&j->engine->profile, state, digest, &out[KEYS], err);
    if (st == ENGRAM_OK && j->readers[VALUES])
        st = engram_values_encode(&j->engine->lens, state, digest, &out[VALUES], err);
    if (st == ENGRAM_OK && j->readers[PRINT])
        st = engram_prints_encode(j->engine, state, digest, &out[PRINT], err);
    return st;
}

static engram_status sketch_stored(job *j, size_t i, engram_error *err)
{
    engram_state state;
    engram_status st =
        engram_piece_decode(&j->kv.items[i].piece, &j->engine->geometry, &state, err);
    if (st == ENGRAM_OK) st = sketch(j, i, &state, err);
    engram_state_free(&state);
    return st;
}

static engram_status sketch_fresh(size_t index, const engram_state *state, double cost_ms,
                                  void *user, engram_error *err)
{
    job *j = user;
    engram_held *kv = &j->kv.items[j->missing[index]];
    kv->entry.cost_ms = cost_ms;
    kv->entry.time = j->date--;
    engram_status st = ENGRAM_OK;
    if (j->keeps_kv && kv->piece.n_tokens == 0) st = engram_coding_make(j->engine, state, kv, err);
    return st == ENGRAM_OK ? sketch(j, j->missing[index], state, err) : st;
}

static engram_status commit(job *j, engram_error *err)
{
    engram_engine *engine = j->engine;
    engram_store *store = engine->memory->store;
    engram_status st = engram_store_begin(store, ENGRAM_TO_WRITE, err);
    if (st != ENGRAM_OK) return st;
    for (size_t i = 0; st == ENGRAM_OK && i < j->lot->n; i++) {
        for (size_t k = 0; st == ENGRAM_OK && k < N_SKETCHES; k++)
            if (j->readers[k])
                st = engram_store_put_reading(store, j->readers[k], &j->lot->digests[i],
                                              k == PRINT ? 0 : engram_n_tokens(&j->lot->tokens[i]),
                                              &j->sketches[i][k], err);
        if (st == ENGRAM_OK && j->kv.items[i].made.size > 0)
            st = engram_held_put(engine, &j->kv.items[i], err);
    }
    return engram_store_end(store, st, err);
}

static engram_status make_room(const job *j, engram_error *err)
{
    uint64_t n_bytes = 0;
    for (size_t i = 0; i < j->kv.n; i++) n_bytes += j->kv.items[i].made.size;
    return n_bytes > 0 ? engram_cool_for(j->engine->memory, n_bytes, err) : ENGRAM_OK;
}

static engram_status read_lot(const engram_lot *lot, void *user, engram_error *err)
{
    job *j = user;
    engram_run runs[ENGRAM_MAX_RUNS];
    size_t n_missing = 0;
    j->lot = lot;
    engram_status st = engram_held_list_init(&j->kv, lot->n, err);
    for (size_t i = 0; st == ENGRAM_OK && i < lot->n; i++) {
        engram_held *kv = &j->kv.items[i];
        kv->entry = engram_passage_entry(j->engine, &lot->digests[i]);
        if (j->engine->profile.splices) st = engram_held_fetch(j->engine, NULL, kv, err);
        /* The fitted codecs lose as much as the sketches' own coding does, or more. */
        if (st == ENGRAM_OK && kv->piece.n_tokens > 0 && !kv->piece.codec->fitted) {
            st = sketch_stored(j, i, err);
        } else {
            j->missing[n_missing] = i;
            runs[n_missing++] = engram_run_of(&lot->tokens[i]);
        }
    }
    if (st == ENGRAM_OK) st = engram_read_alone(j->engine, runs, n_missing, sketch_fresh, j, err);
    if (st == ENGRAM_OK) st = make_room(j, err);
    if (st == ENGRAM_OK) st = commit(j, err);
    engram_held_list_free(&j->kv);
    return st;
}

/* The codec could be fitted at its first use, but that would be in the middle of the reading. */
static engram_status prepare_codec(const job *j, engram_error *err)
{
    uint64_t n_unread = 0;
    const engram_codec *codec = NULL;
    if (!j->keeps_kv) return ENGRAM_OK;
    const engram *memory = j->engine->memory;
    engram_status st = engram_store_unread_bytes(memory->store, j->readers[KEYS],
                                                 memory->space_to_read, &n_unread, err);
    return st == ENGRAM_OK && n_unread > 0 ? engram_coding_choose(j->engine, &codec, err) : st;
}

engram_status engram_peruse(engram_engine *engine, engram_error *err)
{
    job j = {.engine = engine,
             .keeps_kv = engine->profile.splices && !engine->memory->keeps_no_kv,
             .readers = {engine->reader, engine->lens_reader, engine->prints.reader},
             .date = engram_date_read_ahead()};
    engram_status st = prepare_codec(&j, err);
    for (size_t k = 0; st == ENGRAM_OK && k < N_SKETCHES; k++) {
        engram_backlog backlog = {j.readers[k], engine->model,
                                  k == PRINT ? "taking fingerprints" : "reading", read_lot, &j};
        if (backlog.reader) st = engram_clear_backlog(engine->memory, &backlog, err);
    }
    for (size_t i = 0; i < ENGRAM_MAX_RUNS; i++)
        for (size_t k = 0; k < N_SKETCHES; k++) engram_buffer_free(&j.sketches[i][k]);
    return st;
}
