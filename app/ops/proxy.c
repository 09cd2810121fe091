#include "ops/call.h"

#include "proxy/proxy.h"

#define DEFAULT_HOST "127.0.0.1"

enum { DEFAULT_PORT = 8081, DEFAULT_MAX_BODY = 256 << 20 };

static void on_listening(const char *url, const char *upstream, void *call)
{
    engram_emit(call,
                json_pack("{so so}", "listening", engram_json_path(url), "upstream",
                          engram_json_path(upstream)),
                NULL);
}

static json_t *count_if(bool is_known, size_t n)
{
    return is_known ? json_integer((json_int_t)n) : json_null();
}

static void on_line(const engram_proxy_line *line, void *call)
{
    engram_emit(call,
                json_pack("{ss so so so sI sf sI so}", "route", line->route, "status",
                          count_if(line->status > 0, line->status), "prompt_tokens",
                          count_if(line->n_prompt > 0, line->n_prompt), "reused_tokens",
                          count_if(line->is_counted, line->n_reused), "restored_tokens",
                          (json_int_t)line->n_restored, "seconds_saved",
                          engram_tidy(line->ms_saved / 1e3), "bytes_written",
                          (json_int_t)line->n_written, "remark",
                          *line->remark ? engram_json_path(line->remark) : json_null()),
                NULL);
}

static engram_status check(const json_t *args, engram_error *err)
{
    bool has_upstream = json_object_get(args, "upstream");
    if (!has_upstream && !json_object_get(args, "command"))
        return engram_fail(err, ENGRAM_ERR_INVALID,
                           "proxy needs --upstream URL, or -- and the command of a llama-server");
    if (has_upstream && !json_object_get(args, "slot-dir"))
        return engram_fail(err, ENGRAM_ERR_INVALID,
                           "--upstream needs --slot-dir: the server's --slot-save-path");
    if (json_integer_value(json_object_get(args, "port")) > UINT16_MAX)
        return engram_fail(err, ENGRAM_ERR_INVALID, "--port takes a number up to %d", UINT16_MAX);
    return ENGRAM_OK;
}

static json_int_t number_or(const engram_call *call, const char *name, json_int_t usual)
{
    const json_t *given = json_object_get(call->args, name);
    return given ? json_integer_value(given) : usual;
}

static engram_status run(const engram_call *call, engram_error *err)
{
    const char *host = engram_arg_text(call, "host"), *end = NULL;
    engram_buffer command = {0};
    engram_put_strings(&command, json_object_get(call->args, "command"));
    engram_buffer_put(&command, &end, sizeof end);
    engram_proxy_options options = {
        .upstream = engram_arg_text(call, "upstream"),
        .command = engram_n_strings(&command) > 1 ? command.data : NULL,
        .slot_folder = engram_arg_text(call, "slot-dir"),
        .host = host ? host : DEFAULT_HOST,
        .port = (uint16_t)number_or(call, "port", DEFAULT_PORT),
        .max_body = (size_t)number_or(call, "max-body", DEFAULT_MAX_BODY),
        .observer = call->observer,
        .on_listening = on_listening,
        .on_line = on_line,
        .user = (void *)call,
    };
    engram_status st = engram_buffer_status(&command, err);
    if (st == ENGRAM_OK) st = engram_proxy_run(call->memory, &options, err);
    engram_buffer_free(&command);
    return st;
}

static const engram_param params[] = {
    {"upstream", ENGRAM_PARAM_TEXT, "URL", "a llama-server that is already running"},
    {"slot-dir", ENGRAM_PARAM_TEXT, "DIR", "the folder that is its --slot-save-path"},
    {"port", ENGRAM_PARAM_WHOLE, "N", "to listen on (default: 8081); 0 for any"},
    {"host", ENGRAM_PARAM_TEXT, "ADDRESS", "to listen on (default: 127.0.0.1)"},
    {"max-body", ENGRAM_PARAM_BYTES, "SIZE", "the largest request (default: 256M)"},
    {0},
};

const engram_op engram_op_proxy = {
    .name = "proxy",
    .summary = "Make llama-server's prompt cache survive restarts and model swaps",
    .details =
        "Clients use the proxy's port in place of the server's. Give --upstream and --slot-dir "
        "for\n"
        "a server that has --slot-save-path, or give a server's command after --, and the proxy\n"
        "starts and stops it. Prompts' KV goes to the store, under its budget.",
    .example = "proxy -- llama-server -m model.gguf",
    .operands = {{"command", ENGRAM_PARAM_TEXTS, "-- COMMAND...", .excludes = "upstream"}},
    .operand_optional = true,
    .is_watched = true,
    .params = params,
    .check = check,
    .run = run,
};
