#include "memory/check.h"

#include "base/seal.h"
#include "memory/handle.h"
#include "memory/purge.h"
#include "store/soundness.h"

enum { MAX_WARNINGS = 20 }; /* of each part */

engram_status engram_checkup_note(const engram_checkup *c, engram_check_part part, const char *name,
                                  engram_status outcome, const engram_error *cause,
                                  engram_error *err)
{
    if (outcome != ENGRAM_OK && outcome != ENGRAM_ERR_CORRUPT)
        return engram_fail(err, outcome, "%s", cause->message);
    c->findings[part].n_checked++;
    if (outcome == ENGRAM_ERR_CORRUPT && c->findings[part].n_damaged++ < MAX_WARNINGS)
        engram_warn(&c->memory->observer, "%s%s%s", name, *name ? ": " : "", cause->message);
    return engram_poll(&c->memory->observer, err);
}

engram_status engram_checkup_commit(const engram_checkup *c, engram_check_part part, uint64_t n,
                                    engram_status outcome, engram_error *err)
{
    engram_status st = engram_store_end(c->memory->store, outcome, err);
    if (st == ENGRAM_OK) c->findings[part].n_mended += n;
    return st;
}

/* Its indexes can be made again from its tables, which is all that can be done for it. */
static engram_status check_catalogue(const engram_checkup *c, engram_error *err)
{
    engram_store *store = c->memory->store;
    engram_error cause;
    engram_status outcome = engram_store_verify(store, &cause);
    engram_status st = engram_checkup_note(c, ENGRAM_CHECK_CATALOGUE, "", outcome, &cause, err);
    if (st != ENGRAM_OK || outcome == ENGRAM_OK || !c->repair) return st;
    st = engram_store_begin(store, ENGRAM_TO_WRITE, err);
    return st == ENGRAM_OK ? engram_store_end(store, engram_store_reindex(store, err), err) : st;
}

static engram_status check_words(const engram_checkup *c, engram_error *err)
{
    static const engram_error cause = {ENGRAM_ERR_CORRUPT,
                                       "the index of words and metadata does not match the text"};
    engram_store *store = c->memory->store;
    bool is_sound = false;
    engram_status st = engram_store_begin(store, ENGRAM_TO_READ, err);
    if (st == ENGRAM_OK)
        st = engram_store_end(store, engram_store_verify_words(store, &is_sound, err), err);
    if (st == ENGRAM_OK || st == ENGRAM_ERR_CORRUPT)
        st = engram_checkup_note(c, ENGRAM_CHECK_WORDS, "", is_sound ? ENGRAM_OK : cause.code,
                                 &cause, err);
    if (st != ENGRAM_OK || is_sound || !c->repair) return st;
    st = engram_store_begin(store, ENGRAM_TO_WRITE, err);
    if (st != ENGRAM_OK) return st;
    return engram_checkup_commit(c, ENGRAM_CHECK_WORDS, 1, engram_store_remake_words(store, err),
                                 err);
}

typedef struct {
    const engram_checkup *checkup;
    engram_entry_table table;
    engram_buffer damaged; /* int64_t */
} inspection;

static engram_status check_entry(int64_t row, const void *bytes, size_t size, void *user,
                                 engram_error *err)
{
    static const char *const magics[] = {"EKEY EROW", "EPRO ELNS EFPR EANC ECBK"};
    static const char *const names[] = {"search keys or a vector", "a model's profile"};
    inspection *in = user;
    /* Some readers have only a name: an embedder's, or a codebook's digest. */
    if (in->table == ENGRAM_OF_READERS &&
        (size <= sizeof(engram_digest) || !memchr(bytes, 0, size)))
        return ENGRAM_OK;
    engram_error cause;
    engram_status outcome =
        engram_seal_check(bytes, size, magics[in->table], names[in->table], &cause);
    if (outcome != ENGRAM_OK) engram_buffer_put(&in->damaged, &row, sizeof row);
    return engram_checkup_note(in->checkup, ENGRAM_CHECK_KEYS, "", outcome, &cause, err);
}

static engram_status drop_entries(const inspection *in, engram_error *err)
{
    engram_store *store = in->checkup->memory->store;
    size_t n = in->damaged.size / sizeof(int64_t);
    engram_status st = engram_store_begin(store, ENGRAM_TO_WRITE, err);
    if (st != ENGRAM_OK) return st;
    for (size_t i = 0; st == ENGRAM_OK && i < n; i++)
        st = engram_store_drop_entry(store, in->table, ((const int64_t *)in->damaged.data)[i], err);
    return engram_checkup_commit(in->checkup, ENGRAM_CHECK_KEYS, n, st, err);
}

static engram_status check_entries(const engram_checkup *c, engram_entry_table table,
                                   engram_error *err)
{
    engram_store *store = c->memory->store;
    inspection in = {c, table};
    engram_status st = engram_store_begin(store, ENGRAM_TO_READ, err);
    if (st == ENGRAM_OK)
        st = engram_store_end(store, engram_store_each_entry(store, table, check_entry, &in, err),
                              err);
    if (st == ENGRAM_OK) st = engram_buffer_status(&in.damaged, err);
    if (st == ENGRAM_OK && c->repair && in.damaged.size > 0) st = drop_entries(&in, err);
    engram_buffer_free(&in.damaged);
    return st;
}

engram_status engram_check(engram *memory, bool repair, engram_findings findings[ENGRAM_N_CHECKS],
                           engram_error *err)
{
    engram_checkup c = {memory, repair, findings};
    engram_findings *catalogue = &findings[ENGRAM_CHECK_CATALOGUE];
    engram_status st = engram_enter(memory, err);
    if (st == ENGRAM_OK) st = engram_need_store(memory, false, err);
    if (st == ENGRAM_OK) st = check_catalogue(&c, err);
    if (st == ENGRAM_OK) st = engram_check_text(&c, err);
    if (st == ENGRAM_OK) st = check_words(&c, err);
    if (st == ENGRAM_OK) st = check_entries(&c, ENGRAM_OF_READINGS, err);
    if (st == ENGRAM_OK) st = check_entries(&c, ENGRAM_OF_READERS, err);
    if (st == ENGRAM_OK) st = engram_check_kv(&c, err);
    if (st == ENGRAM_OK && repair) engram_purge_condemned(memory);
    /* Last, since a newer SQLite counts the word index as part of the catalogue. */
    if (st == ENGRAM_OK && repair && catalogue->n_damaged > 0)
        catalogue->n_mended = engram_store_verify(memory->store, NULL) == ENGRAM_OK;
    return engram_leave(memory, st, NULL);
}
