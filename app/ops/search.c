/* search and ask. */
#include "ops/choice.h"
#include "ops/found.h"
#include "ops/queries.h"
#include "ops/tuning.h"

enum { MAX_QUERIES_FILE = 256 << 20 };

// clang-format off
#define SEARCH_PARAMS                                                                              \
    {"space", ENGRAM_PARAM_TEXT, "NAME", "look only in this space"},                               \
    {"where", ENGRAM_PARAM_PAIRS, "KEY=VALUE", "only documents with this metadata", "in"},         \
    {"by", ENGRAM_PARAM_CHOICE, ENGRAM_SIGNALS, "what to rank by (default: all that help)", "in"},  \
    {"explain", ENGRAM_PARAM_FLAG, NULL, "show the parts of each score, and the words attended to", \
     "in"},                                                                                        \
    ENGRAM_TUNING_PARAMS
// clang-format on

/* The options borrow from `where`, which gains the call's conditions. */
static engram_search_options search_options(const engram_call *call, engram_buffer *where)
{
    const char *by = engram_arg_text(call, "by");
    engram_put_strings(where, json_object_get(call->args, "where"));
    engram_search_options options = {
        .size = sizeof options,
        .space = engram_arg_text(call, "space"),
        .where = where->data,
        .n_where = engram_n_strings(where),
        .k = engram_arg_count(call, "k"),
        .explain = engram_arg_flag(call, "explain"),
    };
    engram_take_tuning(call, &options);
    if (by) options.by = (engram_signal)engram_choice_find(ENGRAM_SIGNALS, by);
    return options;
}

static engram_status search_one(const engram_call *call, const char *id, const char *query,
                                const json_t *own_conditions, engram_error *err)
{
    engram_buffer where = {0};
    engram_put_strings(&where, own_conditions);
    engram_search_options options = search_options(call, &where);
    engram_result *r = NULL;
    engram_status st = engram_buffer_status(&where, err);
    if (st == ENGRAM_OK) st = engram_search(call->memory, query, &options, &r, err);
    if (st == ENGRAM_OK) {
        json_t *record =
            json_pack("{ss* s{sf sf sf sf}}", "query_id", id, "ms", "load", engram_tidy(r->load_ms),
                      "query", engram_tidy(r->query_ms), "search", engram_tidy(r->search_ms),
                      "total", engram_tidy(r->total_ms));
        st = engram_emit(call, engram_json_found(record, "hits", call, r, query), err);
    }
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
            SEARCH_PARAMS,
            {"queries", ENGRAM_PARAM_TEXT, "FILE",
             "run each row {\"_id\", \"text\", \"where\"} of JSON Lines"},
            {0},
        },
    .run = run_search,
};

static json_t *json_answer(const engram_result *r)
{
    return json_pack("{ss sb s{sI sI sI} s{sf sf sf sf sf}}", "answer", r->answer, "truncated",
                     r->truncated, "tokens", "restored", (json_int_t)r->n_restored, "evaluated",
                     (json_int_t)r->n_evaluated, "generated", (json_int_t)r->n_generated, "ms",
                     "load", engram_tidy(r->load_ms), "search", engram_tidy(r->search_ms),
                     "first_token", engram_tidy(r->first_token_ms), "total",
                     engram_tidy(r->total_ms), "reading", engram_tidy(r->reading_ms));
}

static engram_status run_ask(const engram_call *call, engram_error *err)
{
    const char *question = engram_arg_text(call, "question");
    engram_buffer where = {0};
    engram_search_options search = search_options(call, &where);
    engram_ask_options options = {
        .size = sizeof options,
        .search = &search,
        .document = engram_arg_text(call, "in"),
        .max_tokens = engram_arg_count(call, "max-tokens"),
        .temperature = (float)json_number_value(json_object_get(call->args, "temperature")),
        .seed = engram_arg_count(call, "seed"),
        .reread = engram_arg_flag(call, "reread"),
        .think = engram_arg_flag(call, "think"),
    };
    engram_result *result = NULL;
    engram_status st = engram_buffer_status(&where, err);
    if (st == ENGRAM_OK) st = engram_ask(call->memory, question, &options, &result, err);
    if (st == ENGRAM_OK)
        st = engram_emit(
            call, engram_json_found(json_answer(result), "sources", call, result, question), err);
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
            SEARCH_PARAMS,
            {"in", ENGRAM_PARAM_TEXT, "DOCUMENT", "use all of this document, and do not search"},
            {"reread", ENGRAM_PARAM_FLAG, NULL, "evaluate the text instead of restoring its KV"},
            {"max-tokens", ENGRAM_PARAM_COUNT, "N", "the longest answer (default: 256)"},
            {"temperature", ENGRAM_PARAM_NUMBER, "T", "0, the default, takes the likeliest words"},
            {"seed", ENGRAM_PARAM_COUNT, "N", "for sampling (default: random)"},
            {"think", ENGRAM_PARAM_FLAG, NULL, "let a thinking model think, for up to 2048 tokens"},
            {0},
        },
    .run = run_ask,
};
