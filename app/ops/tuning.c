#include "ops/tuning.h"

#include "ops/choice.h"

static uint32_t stages_named(const engram_call *call, const char *name)
{
    const json_t *names = json_object_get(call->args, name);
    uint32_t stages = 0;
    for (size_t i = 0; i < json_array_size(names); i++)
        stages |=
            1U << engram_choice_find(ENGRAM_STAGES, json_string_value(json_array_get(names, i)));
    return stages;
}

void engram_take_tuning(const engram_call *call, engram_search_options *options)
{
    options->n_candidates =
        engram_arg_flag(call, "exact") ? UINT32_MAX : engram_arg_count(call, "candidates");
    options->with = stages_named(call, "with");
    options->without = stages_named(call, "without");
}
