/* The format "engram-kv-folder": what of it can be carried over, and an account of the rest. */
#include "memory/foreign.h"
#include "memory/kv_folder.h"
#include "memory/note.h"

#include <sys/stat.h>

enum { MAX_SOURCES_NAMED = 10 };

typedef struct {
    engram_merge *merge; /* NULL if it is only to be counted */
    json_t *ids;         /* those that are taken, each with the source of its chunk */
    json_t *sources;     /* each path, and whether it still exists */
    json_int_t n_summaries, n_chunks, n_caches; /* that are carried over */
    json_int_t n_cut, n_stale, n_empty, n_vectors, n_others;
} account;

/* The sidecar has up to 500 characters, and the file itself 256 bytes. */
static const char *longer(const json_t *entry, const char *own, const char *in_sidecar)
{
    const char *a = engram_json_text(entry, own);
    const char *b = engram_json_text(json_object_get(entry, "sidecar"), in_sidecar);
    return strlen(b) > strlen(a) ? b : a;
}

static json_t *metadata_of(const json_t *entry, bool cut)
{
    json_t *metadata = engram_foreign_metadata(entry);
    json_object_update(metadata, json_object_get(entry, "sidecar"));
    json_object_del(metadata, "task_description");
    json_object_del(metadata, "cache_id");
    if (cut) json_object_set_new(metadata, "cut", json_true());
    return metadata;
}

static engram_status carry(account *a, const json_t *entry, const char *id, const char *text,
                           engram_error *err)
{
    json_int_t length = json_integer_value(json_object_get(entry, "characters"));
    bool cut = length > (json_int_t)engram_n_characters(text);
    a->n_cut += cut;
    if (!a->merge) return ENGRAM_OK;
    engram_foreign document = {id, text, "", metadata_of(entry, cut)};
    engram_status st = engram_foreign_put(a->merge, &document, err);
    if (st != ENGRAM_OK) engram_error_prefix(err, "%s", engram_json_text(entry, "path"));
    json_decref(document.metadata);
    return st;
}

static engram_status take(account *a, const json_t *entry, engram_error *err)
{
    struct stat info;
    const char *source = engram_json_text(json_object_get(entry, "sidecar"), "source_path");
    const char *id = longer(entry, "id", "cache_id");
    const char *text = longer(entry, "description", "task_description");
    bool is_cache = json_object_get(entry, "compression"), taken = json_object_get(a->ids, id);
    /* Indexing a source again leaves its old chunks, whose names end in an earlier date. */
    bool stale = *source && strcmp(engram_json_text(a->ids, id), source) == 0;
    bool empty = text[strspn(text, " \t\r\n")] == '\0';
    a->n_vectors += !is_cache;
    if (stale || empty) {
        ++*(stale ? &a->n_stale : &a->n_empty);
        return ENGRAM_OK;
    }
    ++*(is_cache ? &a->n_caches : *source ? &a->n_chunks : &a->n_summaries);
    if (taken || *id == '\0') id = engram_json_text(entry, "path");
    if (json_object_set_new(a->ids, id, json_string(source)) != 0 ||
        (*source &&
         json_object_set_new(a->sources, source, json_boolean(stat(source, &info) == 0))))
        return engram_fail_nomem(err);
    return carry(a, entry, id, text, err);
}

static engram_status take_all(account *a, const engram_kv_folder *folder, engram_error *err)
{
    engram_status st = a->ids && a->sources ? ENGRAM_OK : engram_fail_nomem(err);
    a->n_others = (json_int_t)folder->n_others;
    for (size_t i = 0; st == ENGRAM_OK && i < json_array_size(folder->entries); i++)
        st = take(a, json_array_get(folder->entries, i), err);
    return st;
}

static json_t *sources_that(const account *a, bool exist)
{
    json_t *list = json_array();
    for (void *at = json_object_iter(a->sources); at; at = json_object_iter_next(a->sources, at))
        if (json_is_true(json_object_iter_value(at)) == exist)
            json_array_insert_new(list, 0, json_string(json_object_iter_key(at)));
    return list;
}

static void release(account *a, engram_kv_folder *folder)
{
    json_decref(a->ids);
    json_decref(a->sources);
    json_decref(folder->entries);
}

static engram_status describe(const engram_parcel *parcel, json_t **facts, engram_error *err)
{
    engram_kv_folder folder;
    account a = {NULL, json_object(), json_object()};
    engram_status st = engram_kv_folder_read(parcel, &folder, err);
    if (st == ENGRAM_OK) st = take_all(&a, &folder, err);
    if (st == ENGRAM_OK)
        *facts = json_pack("{sI sI sI sI sI sI sI sI so so}", "summaries", a.n_summaries, "chunks",
                           a.n_chunks, "kv_caches", a.n_caches, "cut_short", a.n_cut, "outdated",
                           a.n_stale, "without_text", a.n_empty, "with_vectors", a.n_vectors,
                           "other_files", a.n_others, "sources", sources_that(&a, true),
                           "lost_sources", sources_that(&a, false));
    release(&a, &folder);
    return st;
}

static void report_counts(const engram *memory, const account *a)
{
    const struct {
        const char *what;
        json_int_t n;
    } lines[] = {
        {"Carried over as text, summaries of sessions", a->n_summaries},
        {"Carried over as text, chunks of sources", a->n_chunks},
        {"Carried over as text, descriptions of KV caches", a->n_caches},
        {"Of those, cut short by engram-kv, which keeps 500 characters at most", a->n_cut},
        {"Left, files' vectors, which cannot be compared with Engram's", a->n_vectors},
        {"Left, KV caches, which come without their tokens", a->n_caches},
        {"Left, chunks that were indexed again later", a->n_stale},
        {"Left, files without text", a->n_empty},
        {"Left, indexes, links and other files", a->n_others},
    };
    for (size_t i = 0; i < ENGRAM_COUNT(lines); i++)
        if (lines[i].n > 0) engram_note(memory, "%s: %lld.", lines[i].what, (long long)lines[i].n);
}

static void report_sources(const engram *memory, const account *a)
{
    json_t *found = sources_that(a, true);
    size_t n = json_array_size(found), n_lost = json_object_size(a->sources) - n;
    if (n_lost > 0) engram_note(memory, "Sources that no longer exist: %zu.", n_lost);
    if (n > 0)
        engram_note(memory,
                    "Sources that still exist, and that `engram add` would take whole: %zu.", n);
    for (size_t i = 0; i < n && i < MAX_SOURCES_NAMED; i++)
        engram_note(memory, "  %s", json_string_value(json_array_get(found, i)));
    if (n > MAX_SOURCES_NAMED) engram_note(memory, "  `engram inspect` lists them all.");
    json_decref(found);
}

static engram_status import(engram *memory, const engram_parcel *parcel,
                            const engram_import_options *options, engram_error *err)
{
    engram_kv_folder folder;
    engram_merge merge = {0};
    account a = {&merge, json_object(), json_object()};
    engram_status st = engram_kv_folder_read(parcel, &folder, err);
    if (st == ENGRAM_OK) st = engram_merge_begin(&merge, memory, parcel, options, err);
    if (st == ENGRAM_OK) st = take_all(&a, &folder, err);
    st = engram_merge_end(&merge, st, err);
    if (st == ENGRAM_OK) {
        memory->tally.n_skipped += (uint64_t)(a.n_stale + a.n_empty);
        report_counts(memory, &a);
        report_sources(memory, &a);
    }
    release(&a, &folder);
    return st;
}

const engram_file_format engram_format_kv_folder = {
    .name = "engram-kv-folder",
    .describe = describe,
    .import = import,
};
