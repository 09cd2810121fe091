/* The options that change a search's course, which search, ask and eval share. */
#ifndef ENGRAM_OPS_TUNING_H
#define ENGRAM_OPS_TUNING_H

#include "ops/call.h"

// clang-format off
#define ENGRAM_TUNING_PARAMS                                                                       \
    {"candidates", ENGRAM_PARAM_COUNT, "N", "attend only to the N likeliest passages", "exact"},   \
    {"exact", ENGRAM_PARAM_FLAG, NULL, "attend to every passage, however many"},                   \
    {"with", ENGRAM_PARAM_CHOICES, "trajectory", "add a stage that is off by default"},            \
    {"without", ENGRAM_PARAM_CHOICES, "history|constraints|metadata", "leave a stage out"}
// clang-format on

void engram_take_tuning(const engram_call *call, engram_search_options *options);

/* The name of each stage, in the order of their bits. */
#define ENGRAM_STAGES "history|search|trajectory|constraints|metadata"

#endif
