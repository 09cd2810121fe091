#include "memory/ingest.h"

#include "base/clock.h"
#include "memory/cut.h"
#include "memory/deleted.h"
#include "store/documents.h"
#include "store/readings.h"

#include <stdio.h>

enum { BATCH_MS = 1000 };

static engram_status begin_batch(engram_ingest *in, bool create, engram_error *err)
{
    if (in->in_batch) return ENGRAM_OK;
    engram_status st = engram_need_store(in->memory, create, err);
    if (st == ENGRAM_OK) st = engram_store_begin(in->memory->store, ENGRAM_TO_WRITE, err);
    in->in_batch = st == ENGRAM_OK;
    in->batch_started = engram_now_ms();
    return st;
}

static engram_status end_batch(engram_ingest *in, engram_status outcome, engram_error *err)
{
    if (!in->in_batch) return outcome;
    engram_status st = engram_store_end(in->memory->store, outcome, err);
    if (st == ENGRAM_OK) engram_tally_add(&in->memory->tally, sizeof(engram_tally), &in->of_batch);
    in->of_batch = (engram_tally){0};
    in->in_batch = false;
    return st;
}

static engram_status begin_input(engram_ingest *in, bool create, engram_error *err)
{
    if (in->in_input) return ENGRAM_OK;
    engram_status st = begin_batch(in, create, err);
    if (st == ENGRAM_OK) st = engram_store_begin(in->memory->store, ENGRAM_TO_WRITE, err);
    in->in_input = st == ENGRAM_OK;
    in->of_input = (engram_tally){0};
    return st == ENGRAM_OK ? engram_store_start_roll(in->memory->store, err) : st;
}

typedef struct {
    engram_ingest *ingest;
    engram_stored_document *next;
    bool unchanged;
} succession;

static engram_status succeed(const engram_stored_document *old, void *user, engram_error *err)
{
    (void)err;
    succession *s = user;
    s->next->id = old->id;
    s->unchanged = engram_digest_equal(&old->digest, &s->next->digest);
    return ENGRAM_OK;
}

static const char *describe(const engram_origin *origin)
{
    return *origin->path ? origin->path : "text given directly";
}

/* Two files that both number their rows from 1 would otherwise wipe each other out. */
static engram_status yield_to(const engram_origin *rival, void *user, engram_error *err)
{
    const succession *s = user;
    if (engram_origin_is_gone(rival)) return ENGRAM_OK;
    s->ingest->collided = true;
    return engram_fail(err, ENGRAM_ERR_INVALID,
                       "%s: the id \"%s\" belongs to a different document, from %s; forget that "
                       "one, or add this to another space",
                       describe(&s->ingest->origin), s->next->name, describe(rival));
}

static engram_status put(engram_ingest *in, engram_stored_document *stored,
                         const engram_source_document *document, engram_error *err)
{
    engram_store *store = in->memory->store;
    succession s = {.ingest = in, .next = stored};
    engram_status st = engram_store_each_named(store, stored->name, in->space, succeed, &s, err);
    if (st != ENGRAM_OK) return st;

    bool again = false;
    if (stored->id) st = engram_store_enrol(store, stored->id, &again, err);
    if (st != ENGRAM_OK || (again && s.unchanged)) return st;
    if (again)
        return engram_fail(err, ENGRAM_ERR_INVALID, "%s: two different rows have the id \"%s\"",
                           describe(&in->origin), stored->name);
    if (s.unchanged) {
        in->of_input.n_unchanged++;
        return engram_store_put_origin(store, stored->id, &in->origin, false, err);
    }

    bool replaces = stored->id != 0;
    ++*(replaces ? &in->of_input.n_updated : &in->of_input.n_added);
    if (replaces)
        st = engram_store_each_rival(store, stored->id, in->origin.path, yield_to, &s, err);
    if (st == ENGRAM_OK) st = engram_store_put_document(store, stored, err);
    if (st == ENGRAM_OK)
        st = engram_store_put_origin(store, stored->id, &in->origin, replaces, err);
    if (st == ENGRAM_OK) st = engram_store_enrol(store, stored->id, &again, err);
    if (st != ENGRAM_OK) return st;
    return engram_put_passages(in->memory, stored->id, document, &in->of_input, err);
}

engram_status engram_ingest_document(const engram_source_document *document, void *user,
                                     engram_error *err)
{
    engram_ingest *in = user;
    engram_stored_document stored = {
        .name = document->id ? document->id : in->name,
        .space = in->space,
        .title = document->title,
        .metadata = document->metadata,
        .digest = engram_digest_of_document(document),
        .n_bytes = document->size,
        .modified = engram_epoch_us() / 1000000,
    };
    engram_hex hex = engram_digest_hex(&stored.digest);
    char made_up[sizeof "stdin-" + 12];
    snprintf(made_up, sizeof made_up, "stdin-%.12s", hex.text);
    if (!stored.name || *stored.name == '\0') stored.name = made_up;

    engram_status st = engram_poll(&in->memory->observer, err);
    if (st == ENGRAM_OK) st = begin_input(in, true, err);
    in->store_failed = st != ENGRAM_OK;
    if (st == ENGRAM_OK) st = put(in, &stored, document, err);
    in->store_failed |= st != ENGRAM_OK && st != ENGRAM_ERR_INVALID;
    return st;
}

static engram_status drop_absentees(engram_ingest *in, engram_error *err)
{
    engram_status st = begin_input(in, false, err);
    if (st == ENGRAM_ERR_NOT_FOUND) return ENGRAM_OK; /* no store, so nothing to drop */
    if (st != ENGRAM_OK) return st;
    return engram_store_drop_absentees(in->memory->store, in->origin.path, in->space, &in->of_input,
                                       err);
}

engram_status engram_ingest_end_input(engram_ingest *ingest, engram_status outcome,
                                      engram_error *err)
{
    engram_ingest *in = ingest;
    /* Ctrl-C also stops whatever feeds a pipe, and that must not pass for the input's end. */
    engram_status st = outcome == ENGRAM_OK ? engram_poll(&in->memory->observer, err) : outcome;
    if (st == ENGRAM_OK && *in->origin.path) st = drop_absentees(in, err);
    if (in->in_input) {
        st = engram_store_end(in->memory->store, st, err);
        if (st == ENGRAM_OK) engram_tally_add(&in->of_batch, sizeof(engram_tally), &in->of_input);
        in->in_input = false;
    }
    in->store_failed |= outcome == ENGRAM_OK && st != ENGRAM_OK;
    if (in->store_failed || engram_now_ms() - in->batch_started <= BATCH_MS) return st;

    /* Also after an input that was skipped, since any number of those may follow. */
    engram_status committed = end_batch(in, ENGRAM_OK, err);
    in->store_failed = committed != ENGRAM_OK;
    return in->store_failed ? committed : st;
}

engram_status engram_ingest_finish(engram_ingest *ingest, engram_status outcome, engram_error *err)
{
    engram_buffer_free(&ingest->disks);
    if (outcome != ENGRAM_OK) {
        end_batch(ingest, ENGRAM_OK, NULL);
        return outcome;
    }
    if (!ingest->memory->store) return ENGRAM_OK;
    engram_status st = begin_batch(ingest, false, err);
    if (st == ENGRAM_OK)
        st = engram_store_sweep(ingest->memory->store, &ingest->of_batch.n_bytes_freed, err);
    return end_batch(ingest, st, err);
}
