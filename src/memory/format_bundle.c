/* The format "bundle", on its way in. */
#include "memory/format_bundle.h"
#include "base/json.h"

#include "exchange/fault.h"
#include "memory/note.h"
#include "memory/trust.h"
#include "text/json.h"

enum { MAX_ESCAPE = 6, MAX_BESIDES_TEXT = 1 << 20 }; /* a byte of text may be spelt \u0001 */

typedef struct {
    uint64_t max_bytes;
    engram_row_fn *visit;
    void *user;
} row_reader;

static engram_status clean_row(json_t *row, uint64_t max_bytes, engram_clean *out,
                               const char **space, engram_error *err)
{
    engram_source_document raw = {.title = ""};
    json_t *metadata = NULL;
    json_error_t error;
    if (json_unpack_ex(row, &error, 0, "{ss ss% s?s s?s s?o}", "_id", &raw.id, "text", &raw.text,
                       &raw.size, "title", &raw.title, "space", space, "metadata",
                       &metadata) != 0) {
        if (engram_json_ran_out(&error)) return engram_fail_nomem(err);
        return engram_fail(err, ENGRAM_ERR_INVALID, "expected a document's _id and text");
    }
    engram_buffer spelt = {0};
    if (metadata) engram_json_put(&spelt, metadata);
    raw.metadata = spelt.data;
    engram_status st = engram_buffer_status(&spelt, err);
    if (st == ENGRAM_OK) st = engram_clean_document(&raw, max_bytes, out, err);
    engram_buffer_free(&spelt);
    return st;
}

static engram_status read_row(const engram_bundle_entry *line, void *user, engram_error *err)
{
    const row_reader *r = user;
    if (line->size > MAX_BESIDES_TEXT &&
        (line->size - MAX_BESIDES_TEXT) / MAX_ESCAPE > r->max_bytes)
        return engram_fail_at(err, ENGRAM_ERR_LIMIT, line->offset,
                              "a document is larger than the limit of %llu bytes",
                              (unsigned long long)r->max_bytes);
    json_t *row = NULL;
    engram_clean clean = {0};
    const char *space = "";
    engram_status st = engram_json_parse(line->bytes, line->size, &row, err);
    if (st == ENGRAM_OK) st = clean_row(row, r->max_bytes, &clean, &space, err);
    if (st == ENGRAM_OK)
        st = r->visit(&clean.document, space, r->user, err);
    else
        engram_error_at(err, line->offset);
    engram_clean_free(&clean);
    json_decref(row);
    return st;
}

engram_status engram_bundle_each_row(const engram_bundle_reader *file, uint64_t max_bytes,
                                     engram_row_fn *visit, void *user, engram_error *err)
{
    return engram_bundle_each(file, ENGRAM_BUNDLE_DOCUMENTS, read_row,
                              &(row_reader){max_bytes, visit, user}, err);
}

static engram_status add_size(const engram_source_document *document, const char *space, void *n,
                              engram_error *err)
{
    (void)space, (void)err;
    *(uint64_t *)n += document->size;
    return ENGRAM_OK;
}

/* Checksums come last, since a fault in the structure can be placed more exactly. */
static engram_status open_bundle(const engram_parcel *parcel, uint64_t max_bytes,
                                 const engram_observer *observer, engram_bundle_reader *file,
                                 uint64_t *n_text_bytes, engram_error *err)
{
    *file = (engram_bundle_reader){parcel->bytes, parcel->size, parcel->fd >= 0};
    engram_status st = engram_bundle_parse(file, err);
    if (st == ENGRAM_OK) st = engram_bundle_each_row(file, max_bytes, add_size, n_text_bytes, err);
    return st == ENGRAM_OK ? engram_bundle_verify(file, observer, err) : st;
}

static engram_status describe(const engram_parcel *parcel, json_t **facts, engram_error *err)
{
    engram_bundle_reader file;
    uint64_t n_text_bytes = 0;
    engram_status st = open_bundle(parcel, UINT64_MAX, NULL, &file, &n_text_bytes, err);
    if (st != ENGRAM_OK) return st;
    const engram_bundle *b = &file.bundle;
    engram_hex identity = engram_digest_hex(&b->identity);
    *facts = json_pack("{si sI sI sI sI sI ss* ss*}", "version", 1, "documents",
                       (json_int_t)b->parts[ENGRAM_BUNDLE_DOCUMENTS].n_entries, "text_bytes",
                       (json_int_t)n_text_bytes, "passages_with_keys",
                       (json_int_t)b->parts[ENGRAM_BUNDLE_KEYS].n_entries, "passages_with_kv",
                       (json_int_t)b->parts[ENGRAM_BUNDLE_KV].n_entries, "kv_bytes",
                       (json_int_t)b->parts[ENGRAM_BUNDLE_KV].size, "model",
                       *b->model ? b->model : NULL, "identity", *b->model ? identity.text : NULL);
    return ENGRAM_OK;
}

/* Importing into "default" puts a whole store back as it was. */
static engram_status merge_row(const engram_source_document *document, const char *space,
                               void *user, engram_error *err)
{
    engram_merge *m = user;
    const char *target = m->space;
    engram_buffer place = {0};
    if (strcmp(target, "default") != 0 || *space == '\0') engram_buffer_puts(&place, target);
    if (*space) engram_buffer_printf(&place, "%s%s", place.size > 0 ? "/" : "", space);
    m->space = place.data;
    engram_status st = engram_buffer_status(&place, err);
    if (st == ENGRAM_OK) st = engram_merge_text(m, document, NULL, err);
    m->space = target;
    engram_buffer_free(&place);
    return st;
}

static engram_status store(engram *memory, const engram_parcel *parcel,
                           const engram_import_options *options, const engram_bundle_reader *file,
                           engram_trust *trust, engram_error *err)
{
    engram_merge m;
    engram_status st = engram_merge_begin(&m, memory, parcel, options, err);
    if (st == ENGRAM_OK)
        st = engram_bundle_each_row(file, memory->max_document_bytes, merge_row, &m, err);
    if (st == ENGRAM_OK && trust) st = engram_trust_store(trust, m.origin.path, err);
    return engram_merge_end(&m, st, err);
}

static engram_status import(engram *memory, const engram_parcel *parcel,
                            const engram_import_options *options, engram_error *err)
{
    engram_bundle_reader file;
    engram_status st = open_bundle(parcel, memory->max_document_bytes, &memory->observer, &file,
                                   &(uint64_t){0}, err);
    if (st != ENGRAM_OK) return st;
    bool has_caches = file.bundle.parts[ENGRAM_BUNDLE_KEYS].n_entries > 0 ||
                      file.bundle.parts[ENGRAM_BUNDLE_KV].n_entries > 0;
    bool trusted = has_caches && options->trust_kv;
    engram_trust trust = {.memory = memory, .file = &file};
    if (trusted) st = engram_trust_check(&trust, err);
    if (st == ENGRAM_OK) st = store(memory, parcel, options, &file, trusted ? &trust : NULL, err);
    if (st == ENGRAM_OK && trusted)
        engram_note(memory, "Passages that were read again, and agree with the bundle: %zu of %zu.",
                    trust.n_sampled, engram_n_offers(&trust));
    else if (st == ENGRAM_OK && has_caches)
        engram_note(memory,
                    "The bundle's KV and keys are left, since they could say something other "
                    "than its text: the model reads that itself. --trust-kv takes them.");
    else if (st == ENGRAM_OK && options->trust_kv)
        engram_note(memory, "The bundle has no KV or keys to take.");
    engram_buffer_free(&trust.offers);
    return st;
}

const engram_file_format engram_format_bundle = {
    .name = "bundle",
    .options = ENGRAM_TAKES_DOCUMENT | ENGRAM_TAKES_CACHES,
    .recognise = engram_bundle_recognise,
    .describe = describe,
    .import = import,
    .export = engram_export_bundle,
};
