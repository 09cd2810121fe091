/* Fetching a prefix from the store, and computing what that lacks. */
#include "memory/prefix.h"

#include "base/clock.h"
#include "base/number.h"
#include "kv/slice.h"
#include "memory/handle.h"
#include "memory/selftest.h"

/* While a long text is read, a snapshot every so many chunks bounds what an interruption loses. */
enum { CHUNKS_PER_CHECKPOINT = 16 };

typedef struct {
    engram_engine *engine;
    engram_context *context; /* that the prefix is for */
    engram_prefix *prefix;
    double ms; /* of computing, from the first token on */
} job;

static bool has(const job *j, engram_bank_kind kind)
{
    return engram_image_has(engram_context_pattern(j->context), kind);
}

static bool has_snapshots(const job *j)
{
    return has(j, ENGRAM_WINDOW) || has(j, ENGRAM_RECURRENT);
}

static engram_status open_part(const job *j, size_t chunk, engram_bank_kind kind, engram_error *err)
{
    size_t part = engram_prefix_part(chunk, kind);
    const engram_held *held = &j->prefix->held.items[part];
    engram_bank bank;
    engram_status st =
        engram_slice_open(&held->entry.key, held->stored.bytes, held->stored.size, &bank, err);
    if (st != ENGRAM_OK) return st;
    if (!engram_bank_shape_equal(&bank.shape,
                                 &engram_context_pattern(j->context)->banks[kind].shape) ||
        bank.first_position != engram_prefix_first(j->prefix, j->context, chunk, kind) ||
        engram_bank_end(&bank) != engram_prefix_end(j->prefix, chunk))
        return engram_fail(err, ENGRAM_ERR_CORRUPT, "stored KV: malformed");
    j->prefix->banks[part] = bank;
    return ENGRAM_OK;
}

/* A part that the model does not have counts as found. */
static engram_status fetch(const job *j, size_t chunk, engram_bank_kind kind, bool *found,
                           engram_error *err)
{
    engram *memory = j->engine->memory;
    *found = !has(j, kind);
    if (*found || !memory->store) return ENGRAM_OK;

    engram_error cause;
    engram_held *held = &j->prefix->held.items[engram_prefix_part(chunk, kind)];
    engram_status st = engram_store_get_kv(memory->store, &held->entry.key, &held->stored,
                                           &held->entry.cost_ms, &cause);
    if (st == ENGRAM_OK) st = open_part(j, chunk, kind, &cause);
    *found = st == ENGRAM_OK;
    if (st == ENGRAM_ERR_CORRUPT)
        engram_warn(&memory->observer, "%s; reading its text again", cause.message);
    else if (!*found && st != ENGRAM_ERR_NOT_FOUND)
        return engram_fail(err, st, "%s", cause.message);
    return ENGRAM_OK;
}

/* Sets *n to the most chunks that can be restored. */
static engram_status fetch_all(job *j, size_t *n, engram_error *err)
{
    engram_status st = ENGRAM_OK;
    bool found = true;
    for (*n = 0; *n < j->prefix->n_chunks; ++*n) {
        st = fetch(j, *n, ENGRAM_FULL, &found, err);
        if (!found) break;
        j->ms += j->prefix->held.items[engram_prefix_part(*n, ENGRAM_FULL)].entry.cost_ms;
    }
    for (; st == ENGRAM_OK && *n > 0; --*n) {
        st = fetch(j, *n - 1, ENGRAM_WINDOW, &found, err);
        if (found) st = fetch(j, *n - 1, ENGRAM_RECURRENT, &found, err);
        if (found) break;
    }
    /* A snapshot's cost is that of all the tokens before it. */
    engram_bank_kind kind = has(j, ENGRAM_WINDOW) ? ENGRAM_WINDOW : ENGRAM_RECURRENT;
    if (has_snapshots(j))
        j->ms = *n ? j->prefix->held.items[engram_prefix_part(*n - 1, kind)].entry.cost_ms : 0;
    return st;
}

/* The snapshots that stay are the last, and the last at a whole chunk, which a text that grows will
 * resume from. */
static bool keeps_snapshot(const engram_prefix *prefix, size_t chunk)
{
    return chunk + 1 >= prefix->tokens.n_tokens / ENGRAM_CHUNK_TOKENS;
}

static void keep(const job *j, size_t first_chunk, size_t n)
{
    engram_held_keep(j->engine, j->prefix->held.items + engram_prefix_part(first_chunk, 0),
                     n * ENGRAM_N_BANKS);
}

static engram_status compute_chunk(job *j, engram_context *worker, size_t chunk, engram_error *err)
{
    engram_prefix *prefix = j->prefix;
    size_t first = chunk * ENGRAM_CHUNK_TOKENS, end = engram_prefix_end(prefix, chunk);
    bool snaps = keeps_snapshot(prefix, chunk) || (chunk + 1) % CHUNKS_PER_CHECKPOINT == 0;
    double start = engram_now_ms();
    engram_status st = engram_context_extend(
        worker, (engram_run){prefix->tokens.tokens + first, end - first}, false, err);

    engram_image image = {0};
    if (snaps && has(j, ENGRAM_WINDOW))
        first = engram_min(first, engram_context_window_start(worker, end));
    if (st == ENGRAM_OK && (snaps || has(j, ENGRAM_FULL)))
        st = engram_context_get(worker, first, &image, err);
    double ms = engram_now_ms() - start;
    j->ms += ms;

    engram_held *parts = prefix->held.items + engram_prefix_part(chunk, 0);
    for (engram_bank_kind kind = 0; st == ENGRAM_OK && kind < (snaps ? ENGRAM_N_BANKS : 1);
         kind++) {
        parts[kind].entry.cost_ms = kind == ENGRAM_FULL ? ms : j->ms;
        st = engram_prefix_cut(prefix, worker, &image, chunk, kind, err);
    }
    engram_image_free(&image);
    if (st == ENGRAM_OK) keep(j, chunk, 1);
    for (engram_bank_kind kind = ENGRAM_WINDOW; kind < ENGRAM_N_BANKS; kind++)
        if (chunk + 1 < prefix->n_chunks) engram_buffer_free(&parts[kind].made);
    return st;
}

static engram_status compute_rest(job *j, engram_context *worker, size_t n_found, engram_error *err)
{
    const engram_observer *observer = &j->engine->memory->observer;
    const engram_prefix *prefix = j->prefix;
    size_t n_left = prefix->tokens.n_tokens - prefix->n_restored;
    if (n_found > 0) keep(j, 0, n_found);
    engram_status st = engram_prefix_restore(j->engine, prefix, n_found, worker, err);
    for (size_t i = n_found; st == ENGRAM_OK; i++) {
        if (prefix->n_chunks > 1)
            engram_progress(observer, "reading", "tokens",
                            engram_min((i - n_found) * ENGRAM_CHUNK_TOKENS, n_left), n_left);
        if (i == prefix->n_chunks) break;
        st = compute_chunk(j, worker, i, err);
    }
    return st;
}

/* A context for answering reads slowly, and rounds otherwise than the chunks that are shared. */
static engram_status compute(job *j, size_t n_found, engram_error *err)
{
    if (engram_context_purpose(j->context) != ENGRAM_FOR_ANSWERING ||
        j->prefix->tokens.n_tokens < ENGRAM_CHUNK_TOKENS)
        return compute_rest(j, j->context, n_found, err);

    engram_context *worker = NULL;
    engram_status st = engram_need_context(j->engine, ENGRAM_FOR_PREFILL,
                                           engram_context_n_cells(j->context), &worker, err);
    if (st == ENGRAM_OK) st = compute_rest(j, worker, n_found, err);
    engram_drop_context(j->engine, ENGRAM_FOR_PREFILL); /* it holds a second copy of it all */
    return st;
}

engram_status engram_prefix_obtain(engram_engine *engine, engram_context *context,
                                   engram_run tokens, int64_t document, engram_prefix *out,
                                   engram_error *err)
{
    job j = {engine, context, out};
    size_t n_found = 0;
    *out = (engram_prefix){0};
    engram_status st = engram_need_resuming(engine, context, err);
    if (st == ENGRAM_OK) st = engram_prefix_start(out, context, tokens, document, err);
    if (st == ENGRAM_OK) st = fetch_all(&j, &n_found, err);
    if (st != ENGRAM_OK) return st;
    out->n_restored = n_found > 0 ? engram_prefix_end(out, n_found - 1) : 0;
    out->reading_ms = j.ms;
    return n_found < out->n_chunks ? compute(&j, n_found, err) : ENGRAM_OK;
}

void engram_prefix_settle(engram_engine *engine, const engram_prefix *prefix)
{
    engram_store *store = engine->memory->store;
    engram_kv_entry oldest = prefix->held.items[0].entry;
    engram_status st = engram_store_begin(store, ENGRAM_TO_WRITE_NOW, NULL);
    if (st != ENGRAM_OK) return; /* bookkeeping, which the next use will do */
    for (size_t i = 0; st == ENGRAM_OK && i < prefix->held.n; i++) {
        const engram_kv_entry *entry = &prefix->held.items[i].entry;
        if (i % ENGRAM_N_BANKS != ENGRAM_FULL && !keeps_snapshot(prefix, i / ENGRAM_N_BANKS))
            continue;
        if (entry->time < oldest.time) oldest = *entry;
        st = engram_store_use_kv(store, entry, NULL);
    }
    if (st == ENGRAM_OK)
        st = engram_store_unlink_prefixes(store, oldest.document, &oldest, NULL, NULL);
    engram_store_end(store, st, NULL);
}
