/* The six tools of the package engram-kv, with its arguments and results.
 *
 * Sessions are documents in one space, with the metadata that importing its folder gives them. All
 * else is knowledge, and a project is a space. */
#include "mcp/tools.h"

#include "base/clock.h"
#include "ops/engram_kv_score.h"

#include <string.h>

#define SESSIONS "engram-kv"
#define SOURCE "engram" /* of a fingerprint, which here is never one thing */

static const json_t *metadata_of(const json_t *document)
{
    return json_object_get(document, "metadata");
}

static const char *fact_or(const json_t *document, const char *fact, const char *field)
{
    const char *text = engram_json_text(metadata_of(document), fact);
    return *text ? text : engram_json_text(document, field);
}

static bool is_session(const json_t *document)
{
    return strcmp(engram_json_text(document, "space"), SESSIONS) == 0 &&
           !json_object_get(metadata_of(document), "source_path");
}

static bool is_knowledge(const json_t *document, const char *project)
{
    return !is_session(document) &&
           (*project == '\0' || strcmp(fact_or(document, "project", "space"), project) == 0);
}

static engram_status run(const engram_tool_call *call, const engram_op *op, json_t *args,
                         json_t **out, engram_error *err)
{
    return engram_service_call(call->service, call->client, op, args, out, err);
}

/* Of a hit or a listed document. A `limit` of 0 gives all of its text. */
static engram_status show(const engram_tool_call *call, const json_t *which, int limit,
                          json_t **out, engram_error *err)
{
    return run(call, &engram_op_show,
               json_pack("{ss ss si}", "document", engram_json_text(which, "id"), "space",
                         engram_json_text(which, "space"), "limit", limit),
               out, err);
}

static engram_status list(const engram_tool_call *call, const char *space, json_t **out,
                          engram_error *err)
{
    json_t *args = json_pack("{ss*}", "space", space);
    engram_status st = args ? engram_service_run(call->service, call->client,
                                                 &(engram_job){&engram_op_list, args, -1}, out, err)
                            : engram_fail_nomem(err);
    json_decref(args);
    return st;
}

/* ---- Searching ---- */

typedef bool sieve_fn(const json_t *hit, const json_t *kept, const json_t *args);

/* A search cannot tell sessions from knowledge, so it is widened until enough hits pass. */
static engram_status search(const engram_tool_call *call, const char *space, sieve_fn *passes,
                            json_t **out, engram_error *err)
{
    enum { WIDER = 4 };
    size_t k = (size_t)json_integer_value(json_object_get(call->args, "k"));
    engram_status st = ENGRAM_OK;
    *out = json_array();
    for (size_t n = k * WIDER; st == ENGRAM_OK && json_array_size(*out) < k; n *= WIDER) {
        json_t *found = NULL;
        st = run(call, &engram_op_search,
                 json_pack("{ss sI ss*}", "query", engram_json_text(call->args, "query"), "k",
                           (json_int_t)n, "space", space),
                 &found, err);
        const json_t *hits = json_object_get(found, "hits");
        size_t n_found = json_array_size(hits);
        json_array_clear(*out);
        for (size_t i = 0; i < n_found && json_array_size(*out) < k; i++) {
            json_t *hit = json_array_get(hits, i);
            json_object_set_new(hit, "similarity", json_real(engram_similarity(found, hit)));
            if (passes(hit, *out, call->args)) *out = engram_json_append(*out, json_incref(hit));
        }
        json_decref(found);
        if (n_found < n) break;
    }
    return st;
}

typedef json_t *spelling_fn(const json_t *hit, const json_t *document);

/* Replaces each hit with what engram-kv would say of it. */
static engram_status respell(const engram_tool_call *call, json_t *hits, int limit,
                             spelling_fn *spell, engram_error *err)
{
    engram_status st = ENGRAM_OK;
    for (size_t i = 0; st == ENGRAM_OK && i < json_array_size(hits); i++) {
        json_t *hit = json_array_get(hits, i), *document = NULL;
        st = show(call, hit, limit, &document, err);
        if (st == ENGRAM_OK && json_array_set_new(hits, i, spell(hit, document)) != 0)
            st = engram_fail_nomem(err);
        json_decref(document);
    }
    return st;
}

/* ---- Sessions ---- */

static engram_status write_session(const engram_tool_call *call, json_t **out, engram_error *err)
{
    const char *summary = engram_json_text(call->args, "session_summary");
    const char *given = engram_json_text(call->args, "session_id");
    int64_t now = engram_epoch_us();
    /* With the seconds alone, as engram-kv has it, one session could replace another. */
    json_t *id = *given ? json_string(given)
                        : json_sprintf("session_%lld_%06d", (long long)(now / 1000000),
                                       (int)(now % 1000000));
    json_t *stored = NULL;
    engram_status st = run(
        call, &engram_op_remember,
        json_pack("{ss sO ss s{ss sf}}", "text", summary, "id", id, "space", SESSIONS, "metadata",
                  "domain", engram_json_text(call->args, "domain"), "ts", (double)now / 1e6),
        &stored, err);
    json_int_t n_characters = 0;
    for (const char *c = summary; *c != '\0'; c++) n_characters += (*c & 0xC0) != 0x80;
    *out = json_pack("{sO sO ss sI}", "stored", id, "session_id", id, "fp_source", SOURCE, "chars",
                     n_characters);
    json_decref(stored);
    json_decref(id);
    return st;
}

static double time_of(const json_t *session)
{
    const json_t *time = json_object_get(metadata_of(session), "ts");
    return json_number_value(json_is_number(time) ? time : json_object_get(session, "modified"));
}

static engram_status last_session(const engram_tool_call *call, json_t **out, engram_error *err)
{
    json_t *all = NULL, *last = NULL, *whole = NULL;
    engram_status st = list(call, SESSIONS, &all, err);
    for (size_t i = 0; st == ENGRAM_OK && i < json_array_size(all); i++) {
        json_t *next = json_array_get(all, i);
        if (is_session(next) && (!last || time_of(next) > time_of(last))) last = next;
    }
    if (last) st = show(call, last, 0, &whole, err);
    *out = whole ? json_pack("{ss ss sf ss}", "session_id", engram_json_text(whole, "id"),
                             "terminal_state", engram_json_text(whole, "text"), "stored_at",
                             time_of(whole), "fp_source", SOURCE)
                 : json_pack("{ss}", "status", "no sessions stored");
    json_decref(whole);
    json_decref(all);
    return st;
}

static bool is_new_session(const json_t *hit, const json_t *kept, const json_t *args)
{
    (void)args;
    for (size_t i = 0; i < json_array_size(kept); i++)
        if (json_equal(json_object_get(json_array_get(kept, i), "id"), json_object_get(hit, "id")))
            return false;
    return is_session(hit);
}

static json_t *spell_session(const json_t *hit, const json_t *document)
{
    return json_pack("{ss ss sO ss}", "session_id", engram_json_text(hit, "id"), "terminal_state",
                     engram_json_text(document, "text"), "similarity",
                     json_object_get(hit, "similarity"), "fp_source", SOURCE);
}

static engram_status relevant_sessions(const engram_tool_call *call, json_t **out,
                                       engram_error *err)
{
    engram_status st = search(call, SESSIONS, is_new_session, out, err);
    return st == ENGRAM_OK ? respell(call, *out, 0, spell_session, err) : st;
}

/* ---- Knowledge ---- */

static bool is_wanted_knowledge(const json_t *hit, const json_t *kept, const json_t *args)
{
    (void)kept;
    return is_knowledge(hit, engram_json_text(args, "project"));
}

static json_t *headings_in(const char *text)
{
    json_t *headings = json_array();
    for (const char *line = text; *line != '\0'; line += strspn(line, "\n")) {
        size_t n = strcspn(line, "\n"), level = strspn(line, "#");
        if (level > 0 && line[level] == ' ')
            headings = engram_json_append(headings, json_stringn(line + level + 1, n - level - 1));
        line += n;
    }
    return headings;
}

static json_t *spell_knowledge(const json_t *hit, const json_t *document)
{
    const char *text = engram_json_text(hit, "text");
    json_t *chunk = json_sprintf("%lld/%lld", json_integer_value(json_object_get(hit, "passage")),
                                 json_integer_value(json_object_get(document, "passages")));
    return json_pack("{ss ss ss so so sO ss}", "content", text, "source_path",
                     fact_or(hit, "source_path", "id"), "project", fact_or(hit, "project", "space"),
                     "chunk", chunk, "headers", headings_in(text), "similarity",
                     json_object_get(hit, "similarity"), "fp_source", SOURCE);
}

static engram_status relevant_context(const engram_tool_call *call, json_t **out, engram_error *err)
{
    engram_status st = search(call, NULL, is_wanted_knowledge, out, err);
    return st == ENGRAM_OK ? respell(call, *out, 1, spell_knowledge, err) : st;
}

/* Keeps the names in order, and once each. */
static void enlist(json_t *names, const char *name)
{
    size_t at = 0, n = json_array_size(names);
    while (at < n && strcmp(json_string_value(json_array_get(names, at)), name) < 0) at++;
    if (at == n || strcmp(json_string_value(json_array_get(names, at)), name) != 0)
        json_array_insert_new(names, at, json_string(name));
}

static engram_status list_indexed(const engram_tool_call *call, json_t **out, engram_error *err)
{
    json_t *all = NULL, *files = json_array(), *projects = json_array();
    json_int_t n_chunks = 0;
    engram_status st = list(call, NULL, &all, err);
    for (size_t i = 0; st == ENGRAM_OK && i < json_array_size(all); i++) {
        const json_t *document = json_array_get(all, i);
        if (!is_knowledge(document, engram_json_text(call->args, "project"))) continue;
        const char *path = fact_or(document, "source_path", "id"), *slash = strrchr(path, '/');
        const char *project = fact_or(document, "project", "space");
        json_t *passages = json_object_get(document, "passages");
        n_chunks += json_integer_value(passages);
        enlist(projects, project);
        files = engram_json_append(
            files, json_pack("{ss ss sO sO}", "path", slash ? slash + 1 : path, "project", project,
                             "chunks", passages, "size", json_object_get(document, "bytes")));
    }
    json_int_t n_sources = (json_int_t)json_array_size(files);
    *out = json_pack("{sI sI so so}", "total_sources", n_sources, "total_chunks", n_chunks,
                     "projects", projects, "files", files);
    json_decref(all);
    return st;
}

static json_int_t count_of(const json_t *tally, const char *key)
{
    return json_integer_value(json_object_get(tally, key));
}

static engram_status index_knowledge(const engram_tool_call *call, json_t **out, engram_error *err)
{
    const char *path = engram_json_text(call->args, "source_path");
    const char *project = engram_json_text(call->args, "project");
    json_t *tally = NULL;
    engram_error cause;
    engram_status st = run(call, &engram_op_add,
                           json_pack("{s[s] ss}", "paths", path, "space", project), &tally, &cause);
    if (st == ENGRAM_ERR_CANCELLED) return engram_fail(err, st, "%s", cause.message);
    if (st != ENGRAM_OK) {
        *out = json_pack("{so}", "error", engram_json_path(cause.message));
        return ENGRAM_OK;
    }
    char date[sizeof "2000-01-01"];
    struct tm today;
    strftime(date, sizeof date, "%F", gmtime_r(&(time_t){time(NULL)}, &today));
    json_int_t n_indexed = count_of(tally, "added") + count_of(tally, "updated");
    *out = json_pack("{ss ss sI sI sI sI sb sb ss}", "source", path, "project", project,
                     "files_found", n_indexed + count_of(tally, "unchanged"), "files_indexed",
                     n_indexed, "files_skipped", count_of(tally, "unchanged"), "chunks_written",
                     count_of(tally, "passages_stored"), "dry_run", false, "incremental",
                     !json_is_true(json_object_get(call->args, "force")), "date", date);
    *out = engram_client_annotate(call->client, *out); /* of the files that failed */
    json_decref(tally);
    return ENGRAM_OK;
}

// clang-format off
#define NEEDED(name, help) {name, NULL, help, true, NULL, ENGRAM_PARAM_TEXT}
#define TEXT(name, help, usual) {name, NULL, help, false, "{\"default\": \"" usual "\"}", ENGRAM_PARAM_TEXT}
#define K(usual) {"k", NULL, "the most results", false, "{\"default\": " usual ", \"maximum\": 1000}", ENGRAM_PARAM_COUNT}
// clang-format on

static const engram_tool tools[] = {
    {"write_session_engram",
     "Save the session",
     "Save where this session has got to, for the next. Call it last. Cover what was established, "
     "how things stand, what comes next and what is unresolved.",
     ENGRAM_TOOL_REMOVES,
     {NULL, ENGRAM_FIELDS(NEEDED("session_summary", "the summary, which is kept whole"),
                          TEXT("session_id", "replaces any session with it; made up if empty", ""),
                          TEXT("domain", "a label", "engram"))},
     .run = write_session},
    {"get_last_session", "Get the last session",
     "Fetch the summary that was saved most recently. Call it first.", ENGRAM_TOOL_LOOKS,
     .run = last_session},
    {"retrieve_relevant_sessions",
     "Search sessions",
     "Find the saved sessions that bear most on a task.",
     ENGRAM_TOOL_LOOKS,
     {NULL, ENGRAM_FIELDS(NEEDED("query", "the task"), K("3"))},
     .run = relevant_sessions},
    {"get_relevant_context",
     "Search knowledge",
     "Find the passages of indexed files that bear most on a query.",
     ENGRAM_TOOL_LOOKS,
     {NULL, ENGRAM_FIELDS(NEEDED("query", "what to look for"), K("5"),
                          TEXT("project", "only this one; all if empty", ""))},
     .run = relevant_context},
    {"list_indexed",
     "List knowledge",
     "List the indexed files, with their numbers of passages.",
     ENGRAM_TOOL_LOOKS,
     {NULL, ENGRAM_FIELDS(TEXT("project", "only this one; all if empty", ""))},
     .run = list_indexed},
    {"index_knowledge",
     "Index files",
     "Make a file or a folder searchable. It must be in a folder that the user has allowed.",
     ENGRAM_TOOL_REMOVES,
     {NULL, ENGRAM_FIELDS(NEEDED("source_path", "a file or a folder"),
                          TEXT("project", "what to file it under", "engram"),
                          {"force", NULL, "changes nothing, since all text is compared every time",
                           false, "{\"default\": false}", ENGRAM_PARAM_FLAG})},
     .run = index_knowledge},
    {0},
};

const engram_toolset engram_tools_of_engram_kv = {
    "Begin with get_last_session, and end with write_session_engram.",
    tools,
};
