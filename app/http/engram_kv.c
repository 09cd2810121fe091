/* The routes of the package engram-kv. An entry is a document whose text is its description, with
 * the uploaded file kept beside it, unread. */
#include "base/uuid.h"
#include "http/exchange.h"
#include "ops/engram_kv_score.h"

#include <string.h>

#define SPACE "engram-kv-cache"

static engram_status run(engram_exchange *x, const engram_op *op, json_t *args,
                         engram_buffer *attachment, json_t **records, engram_error *err)
{
    engram_job job = {op, args, -1, attachment};
    engram_status st = json_object_set_new(args, "space", json_string(SPACE)) == 0
                           ? engram_service_run(x->server->service, &x->client, &job, records, err)
                           : engram_fail_nomem(err);
    json_decref(args);
    return st;
}

static const json_t *fact(const json_t *document, const char *name)
{
    return json_object_get(json_object_get(document, "metadata"), name);
}

static const char *text_fact(const json_t *document, const char *name)
{
    return engram_json_text(json_object_get(document, "metadata"), name);
}

static engram_status send_health(engram_exchange *x, engram_error *err)
{
    json_t *stats = NULL;
    engram_status st = engram_service_call(x->server->service, &x->client, &engram_op_stats,
                                           json_object(), &stats, err);
    if (st != ENGRAM_OK) return st;
    json_t *health =
        json_pack("{ss ss sO ss}", "status", "ok", "version", engram_version(), "index_entries",
                  json_object_get(stats, "documents"), "storage_backend",
                  *engram_json_text(stats, "store") == '/' ? "local" : "postgresql");
    json_decref(stats);
    return engram_reply_json(x, health, err);
}

static engram_status send_stats(engram_exchange *x, engram_error *err)
{
    json_t *entries = NULL, *models = json_object();
    json_int_t n_bytes = 0;
    engram_status st = run(x, &engram_op_list, json_object(), NULL, &entries, err);
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const json_t *entry = json_array_get(entries, i);
        const char *model = text_fact(entry, "model_id");
        n_bytes += json_integer_value(fact(entry, "size_bytes"));
        json_int_t n = json_integer_value(json_object_get(models, model));
        models = engram_json_merge(models, json_pack("{sI}", model, n + 1));
    }
    if (st == ENGRAM_OK)
        st = engram_reply_json(
            x,
            json_pack("{sI sI sf sf sO}", "total_entries", (json_int_t)json_array_size(entries),
                      "total_size_bytes", n_bytes, "total_size_mb",
                      round((double)n_bytes / 0x1p20 * 100) / 100, "avg_compression_ratio",
                      json_array_size(entries) > 0 ? 1.0 : 0.0, "model_breakdown", models),
            err);
    json_decref(models);
    json_decref(entries);
    return st;
}

/* ---- Storing ---- */

static enum MHD_Result take_part(void *file, enum MHD_ValueKind kind, const char *name,
                                 const char *filename, const char *type, const char *encoding,
                                 const char *bytes, uint64_t offset, size_t size)
{
    (void)kind, (void)filename, (void)type, (void)encoding;
    if (!name || strcmp(name, "file") != 0) return MHD_YES;
    if (offset == 0) engram_buffer_truncate(file, 0);
    engram_buffer_put(file, bytes, size);
    return MHD_YES;
}

static engram_status take_form(const engram_exchange *x, engram_buffer *file, engram_error *err)
{
    enum { BLOCK = 64 << 10 };
    struct MHD_PostProcessor *form =
        MHD_create_post_processor(x->connection, BLOCK, take_part, file);
    bool ok = form && MHD_post_process(form, engram_buffer_text(&x->body), x->body.size) == MHD_YES;
    if (form) ok &= MHD_destroy_post_processor(form) == MHD_YES;
    if (file->failed) return engram_fail_nomem(err);
    if (ok && file->size > 0) return ENGRAM_OK;
    return engram_fail(err, ENGRAM_ERR_INVALID,
                       "the body must be a whole form, whose part \"file\" is not empty");
}

static engram_status store(engram_exchange *x, const engram_uuid *id, engram_buffer *file,
                           engram_error *err)
{
    char now[sizeof "2000-01-01T00:00:00+00:00"];
    struct tm parts;
    strftime(now, sizeof now, "%FT%T+00:00", gmtime_r(&(time_t){time(NULL)}, &parts));
    json_t *metadata =
        json_pack("{ss sI}", "created_at", now, "size_bytes", (json_int_t)file->size);
    metadata = engram_json_merge(metadata, json_incref(x->args));
    json_object_del(metadata, "task_description");
    json_t *records = NULL;
    engram_status st =
        run(x, &engram_op_remember,
            json_pack("{ss ss so}", "id", id->text, "text",
                      engram_json_text(x->args, "task_description"), "metadata", metadata),
            file, &records, err);
    json_decref(records);
    return st;
}

static engram_status take_entry(engram_exchange *x, engram_error *err)
{
    engram_buffer file = {0};
    engram_uuid id;
    engram_status st = take_form(x, &file, err);
    if (st == ENGRAM_OK) st = engram_uuid_make(&id, err);
    if (st == ENGRAM_OK) st = store(x, &id, &file, err);
    if (st == ENGRAM_OK)
        st = engram_reply_json(x,
                               json_pack("{ss sI sf ss+}", "cache_id", id.text, "size_bytes",
                                         (json_int_t)file.size, "compression_ratio", 1.0, "path",
                                         "/v1/cache/", id.text),
                               err);
    engram_buffer_free(&file);
    return st;
}

static json_t *naming(const char *id)
{
    return json_pack("{ss}", "document", id);
}

static engram_status send_entry(engram_exchange *x, engram_error *err)
{
    json_t *records = NULL;
    engram_status st = run(x, &engram_op_attachment, naming(engram_json_text(x->args, "cache_id")),
                           &x->bytes, &records, err);
    json_decref(records);
    x->status = MHD_HTTP_OK;
    x->media_type = x->route->media_type;
    return st;
}

static engram_status delete_entry(engram_exchange *x, engram_error *err)
{
    const char *id = engram_json_text(x->args, "cache_id");
    json_t *records = NULL;
    engram_status st = run(x, &engram_op_forget, naming(id), NULL, &records, err);
    json_decref(records);
    if (st != ENGRAM_OK && st != ENGRAM_ERR_NOT_FOUND) return st;
    return engram_reply_json(x, json_pack("{sb ss}", "deleted", st == ENGRAM_OK, "cache_id", id),
                             err);
}

/* ---- Searching ---- */

static bool lists(const json_t *results, const json_t *hit)
{
    for (size_t i = 0; i < json_array_size(results); i++)
        if (json_equal(json_object_get(json_array_get(results, i), "cache_id"),
                       json_object_get(hit, "id")))
            return true;
    return false;
}

/* A long description has several passages, and is given whole, once. */
static engram_status add_result(engram_exchange *x, const json_t *hit, double similarity,
                                json_t *results, engram_error *err)
{
    const char *id = engram_json_text(hit, "id");
    json_t *shown = NULL;
    engram_status st = run(x, &engram_op_show, naming(id), NULL, &shown, err);
    json_t *result = json_pack(
        "{ss sf ss ss ss si}", "cache_id", id, "similarity", similarity, "task_description",
        engram_json_text(json_array_get(shown, 0), "text"), "model_id", text_fact(hit, "model_id"),
        "created_at", text_fact(hit, "created_at"), "context_len", 0);
    json_decref(shown);
    if (st == ENGRAM_OK && json_array_append(results, result) != 0) st = engram_fail_nomem(err);
    json_decref(result);
    return st == ENGRAM_ERR_NOT_FOUND ? ENGRAM_OK : st; /* it has just been deleted */
}

static engram_status send_found(engram_exchange *x, engram_error *err)
{
    enum { PASSAGES_PER_ENTRY = 4 };
    const char *model = engram_json_text(x->args, "model_id");
    size_t k = (size_t)json_integer_value(json_object_get(x->args, "top_k"));
    double least = json_number_value(json_object_get(x->args, "min_similarity"));
    json_t *records = NULL, *entries = NULL, *results = json_array();
    engram_status st =
        run(x, &engram_op_search,
            json_pack("{ss sI so*}", "query", engram_json_text(x->args, "task_description"), "k",
                      (json_int_t)k * PASSAGES_PER_ENTRY, "where",
                      *model ? json_pack("[s+]", "model_id=", model) : NULL),
            NULL, &records, err);
    const json_t *found = json_array_get(records, 0), *hits = json_object_get(found, "hits");
    for (size_t i = 0; st == ENGRAM_OK && i < json_array_size(hits) && json_array_size(results) < k;
         i++) {
        const json_t *hit = json_array_get(hits, i);
        double similarity = engram_similarity(found, hit);
        if (similarity >= least && !lists(results, hit))
            st = add_result(x, hit, similarity, results, err);
    }
    if (st == ENGRAM_OK) st = run(x, &engram_op_list, json_object(), NULL, &entries, err);
    if (st == ENGRAM_OK)
        st = engram_reply_json(x,
                               json_pack("{sO sI}", "results", results, "n_searched",
                                         (json_int_t)json_array_size(entries)),
                               err);
    json_decref(entries);
    json_decref(results);
    json_decref(records);
    return st;
}

// clang-format off
#define NEEDED(name, help) {name, NULL, help, true, NULL, ENGRAM_PARAM_TEXT}
#define CACHE_ID {NULL, ENGRAM_FIELDS(NEEDED("cache_id", "as storing it gave"))}

const engram_route engram_routes_of_engram_kv[] = {
    {"GET", "/v1/health", "health", "Whether the store can be reached",
     .flags = ENGRAM_ROUTE_FOREIGN, .handle = send_health, .record = "Health"},
    {"GET", "/v1/cache/stats", "cache_stats", "Count the entries",
     .flags = ENGRAM_ROUTE_FOREIGN, .handle = send_stats, .record = "CacheStats"},
    {"POST", "/v1/cache", "store_cache", "Keep a file, under a description",
     {NULL, ENGRAM_FIELDS(NEEDED("agent_id", "a label"), NEEDED("task_description", "what searches go by"),
                          NEEDED("model_id", "a label"),
                          {"compression", NULL, "a label", false, "{\"default\": \"q8_0\"}", ENGRAM_PARAM_TEXT})},
     ENGRAM_BODY_FORM, ENGRAM_ROUTE_FOREIGN, take_entry, .record = "CacheStored"},
    {"POST", "/v1/cache/search", "search_cache", "Find entries by their descriptions",
     {NULL, ENGRAM_FIELDS(NEEDED("task_description", "the query"),
                          {"top_k", NULL, "the most entries", false, "{\"default\": 5, \"maximum\": 100}", ENGRAM_PARAM_COUNT},
                          {"model_id", NULL, "only those with this label", false, NULL, ENGRAM_PARAM_TEXT, true},
                          {"min_similarity", NULL, "from 0 to 1", false, "{\"minimum\": -1}", ENGRAM_PARAM_NUMBER, true})},
     ENGRAM_BODY_JSON, ENGRAM_ROUTE_FOREIGN, send_found, .record = "CacheFound"},
    {"GET", "/v1/cache/{cache_id}", "get_cache", "Fetch an entry's file", CACHE_ID,
     .flags = ENGRAM_ROUTE_FOREIGN, .handle = send_entry, .media_type = "application/octet-stream"},
    {"DELETE", "/v1/cache/{cache_id}", "delete_cache", "Remove an entry", CACHE_ID,
     .flags = ENGRAM_ROUTE_FOREIGN, .handle = delete_entry, .record = "CacheDeleted"},
    {0},
};
// clang-format on
