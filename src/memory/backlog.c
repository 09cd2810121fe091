#include "memory/backlog.h"

#include "memory/batch.h"
#include "memory/handle.h"
#include "memory/prompt.h"
#include "store/claims.h"
#include "store/readings.h"

#include <time.h>

enum { BYTES_PER_TOKEN = 4 }; /* near enough to fill a lot by */
enum { QUIET_BYTES = 4096 };
enum { PAUSE_MS = 20 };

/* The lot in hand, and the progress through them all. */
typedef struct {
    engram *memory;
    const engram_backlog *backlog;
    engram_lot lot;
    size_t n_tokens, n_bytes; /* in the lot */

    bool shared;    /* with any other workers */
    int64_t cursor; /* the last passage taken */
    int64_t floor;  /* up to which all are known to have been read */
    bool more;      /* the lot took the last one offered */
    uint64_t n_passages_done, n_tokens_done, n_bytes_done, n_bytes_in_all;
} job;

static engram_status take(job *j, const engram_stored_passage *passage, bool *taken,
                          engram_error *err)
{
    engram_lot *lot = &j->lot;
    engram_buffer *text = &lot->texts[lot->n], *tokens = &lot->tokens[lot->n];
    const engram_model *model = j->backlog->model;
    engram_prompt_passage(passage->title, passage->text, passage->size, text);
    engram_buffer_truncate(tokens, 0);
    if (model) engram_model_tokenise(model, text->data, text->size, SIZE_MAX, tokens);
    if (text->failed || tokens->failed) return engram_fail_nomem(err);

    size_t n_tokens = model ? engram_n_tokens(tokens) : text->size / BYTES_PER_TOKEN;
    *taken = engram_batch_has_room(lot->n, j->n_tokens, n_tokens);
    if (!*taken) return ENGRAM_OK;
    lot->digests[lot->n++] = passage->digest;
    j->n_tokens += n_tokens;
    j->n_bytes += passage->size;
    return ENGRAM_OK;
}

static engram_status offer(const engram_stored_passage *passage, void *user, engram_error *err)
{
    job *j = user;
    bool in_lot = false;
    for (size_t i = 0; i < j->lot.n; i++)
        in_lot |= engram_digest_equal(&j->lot.digests[i], &passage->digest);
    engram_status st = in_lot ? ENGRAM_OK : take(j, passage, &in_lot, err);
    if (in_lot) j->cursor = passage->id;
    j->more = in_lot && j->lot.n < ENGRAM_MAX_RUNS;
    return st;
}

static engram_status fill_lot(job *j, engram_error *err)
{
    engram *memory = j->memory;
    engram_status st = engram_poll(&memory->observer, err);
    if (st == ENGRAM_OK && j->shared) st = engram_store_release_claims(memory->store, err);
    j->lot.n = j->n_tokens = j->n_bytes = 0;
    for (j->more = true; st == ENGRAM_OK && j->more;) {
        j->more = false;
        st = (j->shared ? engram_store_claim_unread : engram_store_next_unread)(
            memory->store, j->backlog->reader, memory->space_to_read, j->cursor, offer, j, err);
    }
    return st;
}

static engram_status go_back_to(const engram_stored_passage *passage, void *user, engram_error *err)
{
    (void)err;
    job *j = user;
    j->cursor = j->floor = passage->id - 1;
    j->more = true;
    return ENGRAM_OK;
}

/* What was passed over is waited for, since the worker that has it may yet be killed. */
static engram_status next_lot(job *j, engram_error *err)
{
    engram_status st = fill_lot(j, err);
    while (st == ENGRAM_OK && j->lot.n == 0 && j->shared) {
        st = engram_store_next_unread(j->memory->store, j->backlog->reader,
                                      j->memory->space_to_read, j->floor, go_back_to, j, err);
        if (st != ENGRAM_OK || !j->more) break;
        nanosleep(&(struct timespec){.tv_nsec = PAUSE_MS * 1000000L}, NULL);
        st = fill_lot(j, err);
    }
    return st;
}

/* Counting tokens ahead would take a pass over all the text, so they are estimated from bytes. */
static void report(const job *j)
{
    bool in_tokens = j->backlog->model != NULL;
    uint64_t done = in_tokens ? j->n_tokens_done : j->n_bytes_done;
    uint64_t total = done + (in_tokens ? j->n_tokens : j->n_bytes);
    uint64_t n_bytes_taken = j->n_bytes_done + j->n_bytes;
    if (j->lot.n > 0 && j->n_bytes_in_all > n_bytes_taken)
        total += (j->n_bytes_in_all - n_bytes_taken) * total / (n_bytes_taken + 1);
    /* A turn of a conversation is read in a moment, behind its user's back. */
    if (total > 0 && (!j->memory->space_to_read || j->n_bytes_in_all > QUIET_BYTES))
        engram_progress(&j->memory->observer, j->backlog->activity, in_tokens ? "tokens" : "bytes",
                        done, total);
}

static void count_lot(job *j)
{
    engram_tally *tally = &j->memory->tally;
    j->n_passages_done += j->lot.n;
    j->n_bytes_done += j->n_bytes;
    j->n_tokens_done += j->backlog->model ? j->n_tokens : 0;
    if (j->n_passages_done > tally->n_passages_read) tally->n_passages_read = j->n_passages_done;
    if (j->n_tokens_done > tally->n_tokens_read) tally->n_tokens_read = j->n_tokens_done;
}

engram_status engram_clear_backlog(engram *memory, const engram_backlog *backlog, engram_error *err)
{
    job j = {.memory = memory, .backlog = backlog};
    j.shared = backlog->reader != ENGRAM_NOBODY && engram_store_keeps_claims(memory->store);
    engram_status st = engram_store_unread_bytes(memory->store, backlog->reader,
                                                 memory->space_to_read, &j.n_bytes_in_all, err);
    while (st == ENGRAM_OK && (st = next_lot(&j, err)) == ENGRAM_OK) {
        report(&j);
        if (j.lot.n == 0) break;
        st = backlog->read(&j.lot, backlog->user, err);
        if (st == ENGRAM_OK) count_lot(&j);
    }
    /* A lost connection has given up its claims already. */
    if (j.shared && st != ENGRAM_OK && st != ENGRAM_ERR_NETWORK)
        engram_store_release_claims(memory->store, NULL);
    for (size_t i = 0; i < ENGRAM_MAX_RUNS; i++) {
        engram_buffer_free(&j.lot.texts[i]);
        engram_buffer_free(&j.lot.tokens[i]);
    }
    return st;
}

engram_status engram_lot_put_vectors(engram *memory, int64_t reader,
                                     const engram_vector_space *space, const engram_lot *lot,
                                     const float *vectors, engram_error *err)
{
    engram_buffer sealed = {0};
    engram_status st = engram_store_begin(memory->store, ENGRAM_TO_WRITE, err);
    if (st != ENGRAM_OK) return st;
    for (size_t i = 0; st == ENGRAM_OK && i < lot->n; i++) {
        st = engram_vector_encode(space, &lot->digests[i], vectors + i * space->dim, &sealed, err);
        if (st == ENGRAM_OK)
            st = engram_store_put_reading(memory->store, reader, &lot->digests[i], 0, &sealed, err);
    }
    engram_buffer_free(&sealed);
    return engram_store_end(memory->store, st, err);
}
