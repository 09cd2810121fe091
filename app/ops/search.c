/* search and ask. */
#include "ops/asking.h"
#include "ops/found.h"
#include "ops/queries.h"

enum { MAX_QUERIES_FILE = 256 << 20 };

#define SPACE_PARAM                                                                                \
    {                                                                                              \
        "space", ENGRAM_PARAM_TEXT, "NAME", "look only in this space"                              \
    }

static engram_status send_found(const engram_call *call, const char *id, const char *query,
                                const engram_result *r, engram_error *err)
{
    json_t *record = json_pack("{ss* s{sf sf sf sf}}", "query_id", id, "ms", "load",
                               engram_tidy(r->load_ms), "query", engram_tidy(r->query_ms), "search",
                               engram_tidy(r->search_ms), "total", engram_tidy(r->total_ms));
    return engram_emit(call, engram_json_found(record, "hits", call, r, query), err);
}

static bool is_empty(engram *memory)
{
    engram_stats stats = {.size = sizeof stats};
    return engram_get_stats(memory, &stats, NULL) == ENGRAM_OK && stats.n_passages == 0;
}

static engram_status search_one(const engram_call *call, const char *id, const char *query,
                                const json_t *own_conditions, engram_error *err)
{
    engram_buffer where = {0};
    engram_put_strings(&where, own_conditions);
    engram_search_options options = engram_search_args(call, &where);
    engram_result *r = NULL;
    engram_status st = engram_buffer_status(&where, err);
    if (st == ENGRAM_OK) st = engram_search(call->memory, query, &options, &r, err);
    /* A program searches before it has stored anything, and that is no mistake of its own. */
    if (st == ENGRAM_ERR_NOT_FOUND && call->is_served && is_empty(call->memory))
        st = send_found(call, id, query, &(engram_result){0}, err);
    else if (st == ENGRAM_OK)
        st = send_found(call, id, query, r, err);
    engram_result_free(r);
    engram_buffer_free(&where);
    return st;
}

static engram_status search_file(const engram_call *call, const char *path, engram_error *err)
{
    engram_buffer bytes = {0};
    json_t *queries = NULL;
    engram_status st = engram_call_read(call, path, MAX_QUERIES_FILE, &bytes, err);
    if (st == ENGRAM_OK) {
        st = engram_queries_parse(bytes.data, bytes.size, &queries, err);
        if (st != ENGRAM_OK) engram_error_prefix(err, "%s", path);
    }
    for (size_t i = 0; st == ENGRAM_OK && i < json_array_size(queries); i++) {
        const json_t *query = json_array_get(queries, i);
        const char *id = json_string_value(json_object_get(query, "id"));
        st = search_one(call, id, json_string_value(json_object_get(query, "text")),
                        json_object_get(query, "where"), err);
        if (st != ENGRAM_OK) engram_error_prefix(err, "query %s", id);
    }
    json_decref(queries);
    engram_buffer_free(&bytes);
    return st;
}

static engram_status run_search(const engram_call *call, engram_error *err)
{
    const char *path = engram_arg_text(call, "queries");
    if (path) return search_file(call, path, err);
    return search_one(call, NULL, engram_arg_text(call, "query"), NULL, err);
}

const engram_op engram_op_search = {
    .name = "search",
    .summary = "Find passages",
    .details =
        "Ranks passages by their words (BM25), by the attention that the model gives them, and\n"
        "by an embedder if the store has one. Their neighbours, metadata and feedback count too.\n"
        "A query is plain text: it has no operators. --by words needs no model.",
    .example = "search \"when does the ferry leave?\" -k 3",
    .operands = {{"query", ENGRAM_PARAM_TEXT, "QUERY", .excludes = "queries"}},
    .params =
        (const engram_param[]){
            {"k", ENGRAM_PARAM_COUNT, "N", "the most passages to show (default: 10)"},
            SPACE_PARAM,
            ENGRAM_SEARCH_PARAMS,
            {"queries", ENGRAM_PARAM_TEXT, "FILE",
             "run each row {\"_id\", \"text\", \"where\"} of JSON Lines"},
            {0},
        },
    .traits = ENGRAM_RUNS_MODEL,
    .record = "Found",
    .run = run_search,
};

static engram_status run_ask(const engram_call *call, engram_error *err)
{
    const char *question = engram_arg_text(call, "question");
    engram_buffer where = {0};
    engram_search_options search = engram_search_args(call, &where);
    engram_ask_options options = engram_ask_args(call, &search);
    engram_result *result = NULL;
    engram_status st = engram_buffer_status(&where, err);
    if (st == ENGRAM_OK) st = engram_ask(call->memory, question, &options, &result, err);
    if (st == ENGRAM_OK) st = engram_emit(call, engram_json_answer(call, result, question), err);
    engram_result_free(result);
    engram_buffer_free(&where);
    return st;
}

const engram_op engram_op_ask = {
    .name = "ask",
    .summary = "Answer a question from what is stored",
    .details =
        "Finds the best passages, restores their KV, and evaluates only the question. With\n"
        "--in, answers over one whole document: the model reads it the first time, and it is\n"
        "restored ever after.",
    .example = "ask \"What is the notice period?\" --in contract.txt",
    .operands = {{"question", ENGRAM_PARAM_TEXT, "QUESTION"}},
    .params =
        (const engram_param[]){
            {"k", ENGRAM_PARAM_COUNT, "N", "the most passages to use (default: 4)", "in"},
            SPACE_PARAM,
            ENGRAM_SEARCH_PARAMS,
            {"in", ENGRAM_PARAM_TEXT, "DOCUMENT", "use all of this document, and do not search"},
            {"reread", ENGRAM_PARAM_FLAG, NULL, "evaluate the text instead of restoring its KV"},
            ENGRAM_ANSWER_PARAMS,
            ENGRAM_UPSTREAM_PARAMS,
            {0},
        },
    .traits = ENGRAM_RUNS_MODEL,
    .record = "Answer",
    .configure = engram_configure_upstream,
    .run = run_ask,
};
