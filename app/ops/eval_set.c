#include "ops/eval_set.h"

#include "base/file.h"
#include "eval/corpus.h"
#include "eval/qrels.h"
#include "memory/hosting.h"
#include "ops/call.h"
#include "ops/queries.h"
#include "text/decode.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_FILE = 256 << 20 };

static engram_status find_qrels(engram_eval_set *set, const char *split, engram_error *err)
{
    set->qrels_path = split ? engram_format("%s/qrels/%s.tsv", set->folder, split)
                            : engram_format("%s/qrels.tsv", set->folder);
    if (!set->qrels_path) return engram_fail_nomem(err);
    if (split || access(set->qrels_path, F_OK) == 0) return ENGRAM_OK;
    free(set->qrels_path);
    set->qrels_path = engram_format("%s/qrels/test.tsv", set->folder);
    if (!set->qrels_path) return engram_fail_nomem(err);
    if (access(set->qrels_path, F_OK) == 0) return ENGRAM_OK;
    return engram_fail(err, ENGRAM_ERR_NOT_FOUND,
                       "%s has neither qrels.tsv nor qrels/test.tsv; --split NAME takes "
                       "qrels/NAME.tsv",
                       set->folder);
}

static engram_status find_files(const engram_call *call, engram_eval_set *set, engram_error *err)
{
    const char *given = engram_arg_text(call, "folder");
    struct stat info;
    if (stat(given, &info) != 0) return engram_fail_errno(err, given);
    if (!S_ISDIR(info.st_mode))
        return engram_fail(err, ENGRAM_ERR_INVALID,
                           "%s: expected a folder with corpus.jsonl, queries.jsonl and qrels.tsv",
                           given);
    engram_status st = engram_path_resolve(given, true, &set->folder, err);
    if (st != ENGRAM_OK) return st;
    set->corpus_path = engram_format("%s/corpus.jsonl", set->folder);
    set->queries_path = engram_format("%s/queries.jsonl", set->folder);
    if (!set->corpus_path || !set->queries_path) return engram_fail_nomem(err);
    return find_qrels(set, engram_arg_text(call, "split"), err);
}

typedef engram_status parse_fn(const void *bytes, size_t n, json_t **out, engram_error *err);

static engram_status parse_file(const char *path, parse_fn *parse, json_t **out, engram_error *err)
{
    engram_buffer bytes = {0};
    engram_status st = engram_file_read(path, MAX_FILE, &bytes, err);
    if (st == ENGRAM_OK) {
        st = parse(bytes.data, bytes.size, out, err);
        if (st != ENGRAM_OK) engram_error_prefix(err, "%s", path);
    }
    engram_buffer_free(&bytes);
    return st;
}

void engram_eval_set_blame(const engram_eval_set *set, const json_t *query, engram_error *err)
{
    engram_error_prefix(err, "%s: line %zu", set->queries_path, engram_query_line(query));
}

/* Ids are compared in the form that the other two files are read in. */
static engram_status index_query(json_t *query, json_t *by_id, engram_error *err)
{
    const json_t *given = json_object_get(query, "id");
    engram_buffer id = {0};
    engram_status st =
        engram_text_normalise(json_string_value(given), json_string_length(given), &id, err);
    const json_t *before = json_object_get(by_id, engram_buffer_text(&id));
    if (st == ENGRAM_OK && before &&
        !json_equal(json_object_get(before, "row"), json_object_get(query, "row")))
        st = engram_fail(err, ENGRAM_ERR_INVALID, "a different query on line %zu has the id \"%s\"",
                         engram_query_line(before), engram_buffer_text(&id));
    if (st == ENGRAM_OK && !before && json_object_set(by_id, engram_buffer_text(&id), query) != 0)
        st = engram_fail_nomem(err);
    engram_buffer_free(&id);
    return st;
}

static engram_status read_queries(const engram_eval_set *set, json_t *by_id, engram_error *err)
{
    json_t *queries = NULL;
    engram_status st = parse_file(set->queries_path, engram_queries_parse, &queries, err);
    for (size_t i = 0; st == ENGRAM_OK && i < json_array_size(queries); i++) {
        st = index_query(json_array_get(queries, i), by_id, err);
        if (st != ENGRAM_OK) engram_eval_set_blame(set, json_array_get(queries, i), err);
    }
    json_decref(queries);
    return st;
}

/* Judgements with the same fault, and the first of them. */
typedef struct {
    size_t n, line;
    const char *id;
} fault;

static void note(fault *f, const char *id, const json_t *judgement)
{
    size_t line = engram_judgement_line(judgement);
    if (f->n++ > 0 && f->line < line) return;
    f->id = id;
    f->line = line;
}

typedef struct {
    json_t *qrels, *queries, *documents; /* each by id */
    fault no_query, no_document, no_relevant;
    size_t n_relevant;
} matching;

static engram_status match(matching *m, const char *id, json_t *judged, engram_error *err)
{
    json_t *query = json_object_get(m->queries, id), *judgement = NULL;
    const json_t *first = json_object_iter_value(json_object_iter(judged));
    if (!query) {
        note(&m->no_query, id, first);
        return ENGRAM_OK;
    }
    const char *document = NULL;
    size_t before = m->n_relevant;
    json_object_foreach(judged, document, judgement)
    {
        if (engram_judgement_grade(judgement) <= 0) continue;
        m->n_relevant++;
        if (!json_object_get(m->documents, document)) note(&m->no_document, document, judgement);
    }
    if (m->n_relevant == before)
        note(&m->no_relevant, id, first);
    else if (json_object_set(query, "judged", judged) != 0)
        return engram_fail_nomem(err);
    return ENGRAM_OK;
}

/* The fault is an error if it is `total`, since there would be nothing to measure. */
static engram_status tell(const engram_call *call, const engram_eval_set *set, const fault *f,
                          bool total, const char *const words[3], engram_error *err)
{
    if (f->n == 0) return ENGRAM_OK;
    engram_buffer text = {0};
    engram_buffer_printf(&text, "%s: line %zu: the %s \"%s\" %s", set->qrels_path, f->line,
                         words[0], f->id, words[1]);
    if (f->n > 1) engram_buffer_printf(&text, ", like %zu more", f->n - 1);
    engram_status st = engram_buffer_status(&text, err);
    if (total)
        st = engram_fail(err, ENGRAM_ERR_INVALID, "%s; nothing is left to measure",
                         engram_buffer_text(&text));
    else
        engram_warn(call->observer, "%s; %s", engram_buffer_text(&text), words[2]);
    engram_buffer_free(&text);
    return st;
}

static engram_status match_all(const engram_call *call, const engram_eval_set *set, matching *m,
                               engram_error *err)
{
    static const char *const no_query[] = {"query", "is not in queries.jsonl",
                                           "such queries are left out"};
    static const char *const no_relevant[] = {"query", "has no relevant document",
                                              "such queries are left out"};
    static const char *const no_document[] = {"document", "is not in corpus.jsonl",
                                              "such documents count as not found"};
    engram_status st = ENGRAM_OK;
    for (void *at = json_object_iter(m->qrels); st == ENGRAM_OK && at;
         at = json_object_iter_next(m->qrels, at))
        st = match(m, json_object_iter_key(at), json_object_iter_value(at), err);
    if (st == ENGRAM_OK)
        st = tell(call, set, &m->no_query, m->no_query.n == json_object_size(m->qrels), no_query,
                  err);
    if (st == ENGRAM_OK)
        st = tell(call, set, &m->no_relevant, m->n_relevant == 0, no_relevant, err);
    if (st == ENGRAM_OK)
        st = tell(call, set, &m->no_document, m->no_document.n == m->n_relevant, no_document, err);
    return st;
}

static engram_status keep_judged(engram_eval_set *set, json_t *queries, const char *within,
                                 engram_error *err)
{
    for (void *at = json_object_iter(queries); at; at = json_object_iter_next(queries, at)) {
        json_t *query = json_object_iter_value(at);
        if (!json_object_get(query, "judged")) continue;
        engram_status st = within ? engram_query_confine(query, within, err) : ENGRAM_OK;
        if (st != ENGRAM_OK) {
            engram_eval_set_blame(set, query, err);
            return st;
        }
        if (json_array_append(set->queries, query) != 0) return engram_fail_nomem(err);
    }
    return ENGRAM_OK;
}

engram_status engram_eval_set_load(const engram_call *call, engram_eval_set *set, engram_error *err)
{
    const char *within = engram_arg_text(call, "within");
    const json_t *limit = json_object_get(call->args, "max-document");
    *set = (engram_eval_set){.queries = json_array()};
    matching m = {.queries = json_object()};

    engram_status st = find_files(call, set, err);
    if (st == ENGRAM_OK) st = parse_file(set->qrels_path, engram_qrels_parse, &m.qrels, err);
    if (st == ENGRAM_OK) st = read_queries(set, m.queries, err);
    if (st == ENGRAM_OK)
        st = engram_corpus_check(set->corpus_path, within,
                                 limit ? (uint64_t)json_integer_value(limit)
                                       : ENGRAM_DEFAULT_MAX_DOCUMENT,
                                 call->observer, &m.documents, err);
    if (st == ENGRAM_OK) st = match_all(call, set, &m, err);
    if (st == ENGRAM_OK) st = keep_judged(set, m.queries, within, err);
    set->n_documents = json_object_size(m.documents);
    json_decref(m.qrels);
    json_decref(m.queries);
    json_decref(m.documents);
    return st;
}

void engram_eval_set_free(engram_eval_set *set)
{
    free(set->folder);
    free(set->corpus_path);
    free(set->queries_path);
    free(set->qrels_path);
    json_decref(set->queries);
}
