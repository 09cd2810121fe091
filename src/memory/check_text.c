/* Comparing what cannot be made again with its digests. */
#include "memory/check.h"

#include "base/seal.h"
#include "memory/ingest.h"
#include "memory/prompt.h"
#include "store/attachments.h"
#include "store/soundness.h"

typedef struct {
    const engram_checkup *checkup;
    engram_buffer bad_imports, damaged; /* documents' ids */
    engram_buffer text, shown;          /* of the document in hand */
    bool has_bad_passage;
} inspection;

static engram_status note_import(int64_t document, const void *bytes, size_t size, void *user,
                                 engram_error *err)
{
    inspection *in = user;
    if (engram_seal_check(bytes, size, "EROW", "", NULL) != ENGRAM_OK)
        engram_buffer_put(&in->bad_imports, &document, sizeof document);
    return engram_buffer_status(&in->bad_imports, err);
}

static engram_status take_passage(const engram_stored_passage *passage, void *user,
                                  engram_error *err)
{
    inspection *in = user;
    engram_prompt_passage(passage->title, passage->text, passage->size, &in->shown);
    engram_digest digest = engram_digest_of(in->shown.data, in->shown.size);
    in->has_bad_passage |= !engram_digest_equal(&digest, &passage->digest);
    engram_buffer_put(&in->text, passage->text, passage->size);
    return in->shown.failed ? engram_fail_nomem(err) : engram_buffer_status(&in->text, err);
}

static engram_status check_words_of(inspection *in, const engram_stored_document *d,
                                    engram_error *err)
{
    engram_buffer_truncate(&in->text, 0);
    in->has_bad_passage = false;
    engram_status st =
        engram_store_each_passage(in->checkup->memory->store, d->id, take_passage, in, err);
    if (st != ENGRAM_OK) return st;
    engram_digest digest = engram_digest_of_document(&(engram_source_document){
        NULL, d->title, d->metadata, engram_buffer_text(&in->text), in->text.size});
    if (!in->has_bad_passage && engram_digest_equal(&digest, &d->digest)) return ENGRAM_OK;
    return engram_fail(err, ENGRAM_ERR_CORRUPT, "its text, title or metadata is damaged");
}

static engram_status check_belongings(inspection *in, int64_t document, engram_error *err)
{
    const int64_t *bad = in->bad_imports.data;
    for (size_t i = 0; i < in->bad_imports.size / sizeof *bad; i++)
        if (bad[i] == document)
            return engram_fail(err, ENGRAM_ERR_CORRUPT, "its fingerprints are damaged");
    engram_buffer_truncate(&in->text, 0);
    engram_status st =
        engram_store_get_attachment(in->checkup->memory->store, document, &in->text, err);
    return st == ENGRAM_ERR_NOT_FOUND ? ENGRAM_OK : st;
}

static engram_status check_document(const engram_stored_document *d, void *user, engram_error *err)
{
    inspection *in = user;
    engram_error cause;
    engram_status outcome =
        d->n_passages > 0 || d->n_bytes > 0 ? check_words_of(in, d, &cause) : ENGRAM_OK;
    if (outcome == ENGRAM_ERR_CORRUPT) engram_buffer_put(&in->damaged, &d->id, sizeof d->id);
    if (outcome == ENGRAM_OK) outcome = check_belongings(in, d->id, &cause);
    return engram_checkup_note(in->checkup, ENGRAM_CHECK_TEXT, d->name, outcome, &cause, err);
}

/* Only its source can mend a text. This sees to it that adding that again is not "unchanged". */
static engram_status distrust(engram_store *store, const engram_buffer *documents,
                              engram_error *err)
{
    engram_status st = engram_store_begin(store, ENGRAM_TO_WRITE, err);
    if (st != ENGRAM_OK) return st;
    for (size_t i = 0; st == ENGRAM_OK && i < documents->size / sizeof(int64_t); i++)
        st = engram_store_distrust_document(store, ((const int64_t *)documents->data)[i], err);
    return engram_store_end(store, st, err);
}

engram_status engram_check_text(const engram_checkup *c, engram_error *err)
{
    engram_store *store = c->memory->store;
    inspection in = {c};
    engram_status st = engram_store_begin(store, ENGRAM_TO_READ, err);
    if (st != ENGRAM_OK) return st;
    st = engram_store_each_entry(store, ENGRAM_OF_IMPORTS, note_import, &in, err);
    if (st == ENGRAM_OK) st = engram_store_each_document(store, NULL, check_document, &in, err);
    st = engram_store_end(store, st, err);
    if (st == ENGRAM_OK) st = engram_buffer_status(&in.damaged, err);
    if (st == ENGRAM_OK && c->repair && in.damaged.size > 0) st = distrust(store, &in.damaged, err);
    engram_buffer_free(&in.bad_imports);
    engram_buffer_free(&in.damaged);
    engram_buffer_free(&in.text);
    engram_buffer_free(&in.shown);
    return st;
}
