#include "ops/asking.h"

#include "ops/choice.h"
#include "ops/found.h"

engram_status engram_configure_upstream(const engram_call *call, engram_options *options,
                                        engram_buffer *kept, engram_error *err)
{
    (void)kept, (void)err;
    options->upstream = engram_arg_text(call, "upstream");
    options->upstream_model = engram_arg_text(call, "upstream-model");
    return ENGRAM_OK;
}

engram_search_options engram_search_args(const engram_call *call, engram_buffer *where)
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

engram_ask_options engram_ask_args(const engram_call *call, const engram_search_options *search)
{
    return (engram_ask_options){
        .size = sizeof(engram_ask_options),
        .search = search,
        .document = engram_arg_text(call, "in"),
        .max_tokens = engram_arg_count(call, "max-tokens"),
        .temperature = (float)json_number_value(json_object_get(call->args, "temperature")),
        .seed = engram_arg_count(call, "seed"),
        .reread = engram_arg_flag(call, "reread"),
        .think = engram_arg_flag(call, "think"),
    };
}

static json_t *json_answer(const engram_result *r)
{
    return json_pack("{ss sb s{sI sI sI} s{sf sf sf sf sf}}", "answer", r->answer, "truncated",
                     r->truncated, "tokens", "restored", (json_int_t)r->n_restored, "evaluated",
                     (json_int_t)r->n_evaluated, "generated", (json_int_t)r->n_generated, "ms",
                     "load", engram_tidy(r->load_ms), "search", engram_tidy(r->search_ms),
                     "first_token", engram_tidy(r->first_token_ms), "total",
                     engram_tidy(r->total_ms), "reading", engram_tidy(r->reading_ms));
}

json_t *engram_json_answer(const engram_call *call, const engram_result *result,
                           const char *question)
{
    return engram_json_found(json_answer(result), "sources", call, result, question);
}
