#include "cli/commands.h"

#include "cli/json.h"
#include "cli/render.h"
#include "cli/render_chat.h"
#include "cli/render_eval.h"
#include "cli/render_proxy.h"
#include "cli/render_sharing.h"
#include "cli/render_similar.h"
#include "cli/render_vec.h"
#include "http/courier.h"
#include "http/serve.h"
#include "mcp/command.h"
#include "ops/call.h"

#include <string.h>

const engram_command engram_commands[] = {
    {&engram_op_add, engram_render_add},
    {&engram_op_remember, engram_render_remember},
    {&engram_op_read, engram_render_read},
    {&engram_op_search, engram_render_search},
    {&engram_op_ask, engram_render_answer},
    {&engram_op_chat, engram_render_turn},
    {&engram_op_mcp, engram_print_json},
    {&engram_op_serve, engram_render_serve},
    {&engram_op_proxy, engram_render_proxy},
    {&engram_op_feedback, engram_render_feedback},
    {&engram_op_similar, engram_render_similar},
    {&engram_op_list, engram_render_listing},
    {&engram_op_show, engram_render_document},
    {&engram_op_forget, engram_render_forget},
    {&engram_op_export, engram_render_export},
    {&engram_op_import, engram_render_import},
    {&engram_op_copy, engram_render_copy},
    {&engram_op_backup, engram_render_copy},
    {&engram_op_inspect, engram_render_inspect},
    {&engram_op_stats, engram_render_stats},
    {&engram_op_check, engram_render_check},
    {&engram_op_gc, engram_render_gc},
    {&engram_op_pull, engram_render_pull},
    {&engram_op_eval, engram_render_eval},
    {&engram_op_session_list, engram_render_session},
    {&engram_op_session_show, engram_render_message},
    {&engram_op_session_export, engram_print_json},
    {&engram_op_session_import, engram_render_session},
    {&engram_op_session_fork, engram_render_session},
    {&engram_op_session_forget, engram_render_session_forget},
    {&engram_op_vec_build, engram_render_vec_build},
    {&engram_op_vec_add, engram_render_vec_add},
    {&engram_op_vec_remove, engram_render_vec_remove},
    {&engram_op_vec_optimise, engram_render_vec_info},
    {&engram_op_vec_search, engram_render_vec_search},
    {&engram_op_vec_info, engram_render_vec_info},
    {0},
};

const engram_group engram_command_groups[] = {
    {"session", "Look after the conversations of chat",
     "  engram session list\n"
     "  engram session show default"},
    {"vec", "Index and search vectors of your own, without a store or a model",
     "  engram vec build vectors.npy vectors.index\n"
     "  engram vec search vectors.index queries.npy"},
    {0},
};

const char *engram_command_word(const engram_command *command, const engram_group *group)
{
    const char *name = command->op->name;
    if (!group) return strchr(name, ' ') ? NULL : name;
    size_t n = strlen(group->name);
    return strncmp(name, group->name, n) == 0 && name[n] == ' ' ? name + n + 1 : NULL;
}

const engram_param engram_store_params[] = {
    {"store", ENGRAM_PARAM_TEXT, "DIR|URL", "default: $ENGRAM_STORE, or ~/.local/share/engram"},
    {"model", ENGRAM_PARAM_TEXT, "NAME|FILE", "default: the store's, or smollm2-360m"},
    {"search-model", ENGRAM_PARAM_TEXT, "NAME|FILE", "a smaller model to read and search, or none"},
    {"embedder", ENGRAM_PARAM_TEXT, "NAME|FILE", "a text embedder to search with too, or none"},
    {"fingerprint", ENGRAM_PARAM_TEXT, "KIND", "whitened (the default), fourier or none"},
    {"bridge", ENGRAM_PARAM_CHOICE, "ridge|passages|fcdb", "between two models' fingerprints"},
    {"context", ENGRAM_PARAM_COUNT, "N", "the most tokens in a prompt and its answer"},
    {"cache-type", ENGRAM_PARAM_CHOICE, "f16|bf16|q8_0|q4_0", "of llama.cpp's KV, for answers"},
    {"gpu-layers", ENGRAM_PARAM_WHOLE, "N", "default: all, if there is a GPU"},
    {"codec", ENGRAM_PARAM_TEXT, "NAME", "for passages' KV: auto, f16, int8, hadamard:K,V or cold"},
    {"kv-budget", ENGRAM_PARAM_BYTES, "SIZE", "the most KV to keep on disk, such as 10G"},
    {"cold", ENGRAM_PARAM_TEXT, "DIR|s3://BUCKET/PREFIX", "where little-used KV goes, or none"},
    {"warm-for", ENGRAM_PARAM_TEXT, "TIME", "until unused KV goes cold (default: 30d)"},
    {"cold-for", ENGRAM_PARAM_TEXT, "TIME", "until unused cold KV is dropped (default: 1y)"},
    {"cold-budget", ENGRAM_PARAM_BYTES, "SIZE", "the most KV to keep cold"},
    {"max-document", ENGRAM_PARAM_BYTES, "SIZE", "the largest document (default: 256M)"},
    {"max-query", ENGRAM_PARAM_BYTES, "SIZE", "the longest query (default: 64K)"},
    {0},
};

const engram_param engram_global_params[] = {
    {"threads", ENGRAM_PARAM_COUNT, "N", "default: one for each core"},
    {"json", ENGRAM_PARAM_FLAG, NULL, "print one JSON object per line"},
    {"help", ENGRAM_PARAM_FLAG, NULL, "print help"},
    {"version", ENGRAM_PARAM_FLAG, NULL, "print the version"},
    {0},
};

engram_status engram_command_run(const engram_op *op, const engram_call *call, engram_error *err)
{
    bool is_done = false;
    engram_status st = engram_courier_run(op, call, &is_done, err);
    return is_done ? st : op->run(call, err);
}

static int32_t gpu_layers_of(const json_t *args)
{
    const json_t *given = json_object_get(args, "gpu-layers");
    json_int_t n = json_integer_value(given);
    return given && n == 0 ? -1 : n > INT32_MAX ? INT32_MAX : (int32_t)n;
}

engram_options engram_global_options(const json_t *args)
{
    return (engram_options){
        .size = sizeof(engram_options),
        .store = json_string_value(json_object_get(args, "store")),
        .model = json_string_value(json_object_get(args, "model")),
        .n_threads = (uint32_t)json_integer_value(json_object_get(args, "threads")),
        .n_context = (uint32_t)json_integer_value(json_object_get(args, "context")),
        .kv_budget = engram_bytes_of(args, "kv-budget"),
        .max_document_bytes = engram_bytes_of(args, "max-document"),
        .max_query_bytes = engram_bytes_of(args, "max-query"),
        .search_model = json_string_value(json_object_get(args, "search-model")),
        .embedder = json_string_value(json_object_get(args, "embedder")),
        .fingerprint = json_string_value(json_object_get(args, "fingerprint")),
        .bridge = json_string_value(json_object_get(args, "bridge")),
        .codec = json_string_value(json_object_get(args, "codec")),
        .cache_type = json_string_value(json_object_get(args, "cache-type")),
        .n_gpu_layers = gpu_layers_of(args),
        .cold = json_string_value(json_object_get(args, "cold")),
        .warm_for = json_string_value(json_object_get(args, "warm-for")),
        .cold_for = json_string_value(json_object_get(args, "cold-for")),
        .cold_budget = engram_bytes_of(args, "cold-budget"),
    };
}
