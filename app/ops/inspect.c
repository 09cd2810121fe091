/* inspect. */
#include "memory/formats.h"
#include "ops/call.h"
#include "ops/inspect_model.h"
#include "ops/sharing.h"

static engram_status choose_model(const engram_call *call, engram_options *options,
                                  engram_buffer *kept, engram_error *err)
{
    (void)kept, (void)err;
    const char *name = engram_arg_text(call, "name");
    if (name && !engram_names_parcel(name)) options->model = name;
    return ENGRAM_OK;
}

static engram_status run_inspect(const engram_call *call, engram_error *err)
{
    const char *name = engram_arg_text(call, "name");
    if (!engram_names_parcel(name)) return engram_inspect_model(call, err);
    json_t *facts = NULL;
    engram_status st = engram_describe(call->memory, name, engram_max_file(call), &facts, err);
    return st == ENGRAM_OK ? engram_emit(call, facts, err) : st;
}

const engram_op engram_op_inspect = {
    .name = "inspect",
    .summary = "Describe a file that import takes, or what Engram can do with a model",
    .details = "A file is checked from end to end, without a store or a model. NAME may also be a\n"
               "URL, engram-kv's folder, or a model; it defaults to the store's model.",
    .example = "inspect theirs.eng",
    .operands = {{"name", ENGRAM_PARAM_TEXT, "NAME"}},
    .operand_optional = true,
    .params = (const engram_param[]){ENGRAM_MAX_FILE_PARAM, {0}},
    .configure = choose_model,
    .run = run_inspect,
};
