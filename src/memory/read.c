/* engram_read(): the model works through the passages that it has not read. */
#include "base/clock.h"
#include "memory/batch.h"
#include "memory/handle.h"
#include "memory/prompt.h"
#include "memory/reader.h"
#include "sketch/keys.h"
#include "store/documents.h"
#include "store/readings.h"

#define DAY_US (INT64_C(86400) * 1000000)

/* One batch, and the progress through them all. Buffers are used again from batch to batch. */
typedef struct {
    engram *memory;
    size_t n, n_tokens;
    engram_digest digests[ENGRAM_MAX_RUNS];
    engram_buffer tokens[ENGRAM_MAX_RUNS], keys[ENGRAM_MAX_RUNS];
    engram_held_list kv;

    int64_t cursor; /* the last passage taken */
    bool more;      /* the batch took the last one offered */
    uint64_t n_bytes_taken, n_bytes_unread;

    /* KV read ahead is dated a day back, so that it evicts none that questions have been using, and
     * each entry before the last, so that a job larger than the budget does not evict its own. */
    int64_t date;
} job;

static engram_status offer(const engram_stored_passage *passage, void *user, engram_error *err)
{
    job *j = user;
    bool twin = false;
    for (size_t i = 0; i < j->n; i++) twin |= engram_digest_equal(&j->digests[i], &passage->digest);
    if (!twin) {
        engram_buffer *tokens = &j->tokens[j->n];
        engram_buffer_truncate(tokens, 0);
        engram_status st = engram_prompt_tokens(j->memory->engine.model, passage->title,
                                                passage->text, SIZE_MAX, tokens, err);
        if (st != ENGRAM_OK || !engram_batch_has_room(j->n, j->n_tokens, engram_n_tokens(tokens)))
            return st;
        j->digests[j->n++] = passage->digest;
        j->n_tokens += engram_n_tokens(tokens);
        j->n_bytes_taken += passage->size;
    }
    j->cursor = passage->id;
    j->more = j->n < ENGRAM_MAX_RUNS;
    return ENGRAM_OK;
}

static engram_status fill_batch(job *j, engram_error *err)
{
    engram_status st = ENGRAM_OK;
    j->n = j->n_tokens = 0;
    do {
        j->more = false;
        st = engram_store_next_unread(j->memory->store, j->memory->engine.reader, j->cursor, offer,
                                      j, err);
    } while (st == ENGRAM_OK && j->more);
    return st;
}

static engram_status encode(size_t i, const engram_state *state, double cost_ms, void *user,
                            engram_error *err)
{
    job *j = user;
    engram_held *kv = &j->kv.items[i];
    kv->entry = engram_passage_entry(j->memory, &j->digests[i]);
    kv->entry.cost_ms = cost_ms;
    kv->entry.time = j->date--;
    engram_status st =
        engram_piece_encode(&engram_codec_int8, state, &kv->entry.key, &kv->made, err);
    if (st != ENGRAM_OK) return st;
    return engram_keys_encode(&j->memory->engine.profile, state, &j->digests[i], &j->keys[i], err);
}

static engram_status commit_batch(job *j, engram_error *err)
{
    engram *memory = j->memory;
    engram_status st = engram_store_begin(memory->store, ENGRAM_TO_WRITE, err);
    if (st != ENGRAM_OK) return st;
    for (size_t i = 0; st == ENGRAM_OK && i < j->n; i++) {
        st = engram_store_put_reading(memory->store, memory->engine.reader, &j->digests[i],
                                      engram_n_tokens(&j->tokens[i]), &j->keys[i], err);
        if (st == ENGRAM_OK) st = engram_held_put(memory, &j->kv.items[i], err);
    }
    return engram_store_end(memory->store, st, err);
}

static engram_status read_batch(job *j, engram_error *err)
{
    engram_run runs[ENGRAM_MAX_RUNS];
    for (size_t i = 0; i < j->n; i++) runs[i] = engram_run_of(&j->tokens[i]);
    engram_status st = engram_held_list_init(&j->kv, j->n, err);
    if (st == ENGRAM_OK) st = engram_read_alone(j->memory, runs, j->n, encode, j, err);
    if (st == ENGRAM_OK) st = commit_batch(j, err);
    engram_held_list_free(&j->kv);
    if (st != ENGRAM_OK) return st;
    j->memory->tally.n_passages_read += j->n;
    j->memory->tally.n_tokens_read += j->n_tokens;
    return ENGRAM_OK;
}

/* Counting tokens ahead would take a pass over all the text, so they are estimated from bytes. */
static void report(const job *j)
{
    uint64_t done = j->memory->tally.n_tokens_read, taken = done + j->n_tokens, total = taken;
    if (j->n > 0 && j->n_bytes_unread > j->n_bytes_taken)
        total += (j->n_bytes_unread - j->n_bytes_taken) * taken / (j->n_bytes_taken + 1);
    if (total > 0) engram_progress(&j->memory->observer, "reading", "tokens", done, total);
}

static engram_status read_all(engram *memory, engram_error *err)
{
    job j = {.memory = memory, .date = engram_epoch_us() - DAY_US};
    engram_status st =
        engram_store_unread_bytes(memory->store, memory->engine.reader, &j.n_bytes_unread, err);
    while (st == ENGRAM_OK && (st = fill_batch(&j, err)) == ENGRAM_OK) {
        report(&j);
        if (j.n == 0) break;
        st = read_batch(&j, err);
    }
    for (size_t i = 0; i < ENGRAM_MAX_RUNS; i++) {
        engram_buffer_free(&j.tokens[i]);
        engram_buffer_free(&j.keys[i]);
    }
    return st;
}

static engram_status make_it_the_stores(engram *memory, engram_error *err)
{
    const char *name = memory->engine.name.data;
    engram_status st = engram_store_begin(memory->store, ENGRAM_TO_WRITE, err);
    if (st != ENGRAM_OK) return st;
    engram_buffer before = {0};
    int64_t reader = 0;
    st = engram_store_get_model(memory->store, &before, &reader, err);
    if (st == ENGRAM_OK)
        st = engram_store_set_model(memory->store, name, memory->engine.reader, err);
    st = engram_store_end(memory->store, st, err);
    if (st == ENGRAM_OK && reader != 0 && reader != memory->engine.reader)
        engram_warn(&memory->observer, "%s takes over as the store's model, from %s", name,
                    engram_buffer_text(&before));
    engram_buffer_free(&before);
    return st;
}

static engram_status read_store(engram *memory, engram_error *err)
{
    engram_engine *engine = &memory->engine;
    engram_context *context = NULL;
    engram_status st = engram_need_store(memory, false, err);
    if (st == ENGRAM_OK) st = engram_need_model(memory, err);
    if (st == ENGRAM_OK)
        st = engram_need_context(memory, ENGRAM_FOR_READING,
                                 engram_n_tokens(&engine->opening) + ENGRAM_MAX_BATCH, &context,
                                 err);
    if (st != ENGRAM_OK) return st;

    if (engine->has_geometry) st = engram_enrol_reader(memory, err);
    if (st == ENGRAM_ERR_UNSUPPORTED) st = ENGRAM_OK; /* and there is no reader */
    if (st == ENGRAM_OK) st = make_it_the_stores(memory, err);
    if (st != ENGRAM_OK) return st;
    if (engine->reader && engine->profile.splices) return read_all(memory, err);
    engram_warn(&memory->observer,
                "this model's KV cannot be spliced, so it has nothing to read "
                "ahead: passages will be found by their words, and read when asked for");
    return ENGRAM_OK;
}

engram_status engram_read(engram *memory, engram_tally *tally, engram_error *err)
{
    engram_status st = engram_enter(memory, err);
    return engram_leave(memory, st == ENGRAM_OK ? read_store(memory, err) : st, tally);
}
