/* What search, ask and chat share: their parameters, and an answer's record. */
#ifndef ENGRAM_OPS_ASKING_H
#define ENGRAM_OPS_ASKING_H

#include "ops/tuning.h"

// clang-format off
#define ENGRAM_SEARCH_PARAMS                                                                       \
    {"where", ENGRAM_PARAM_PAIRS, "KEY=VALUE", "only documents with this metadata", "in"},         \
    {"by", ENGRAM_PARAM_CHOICE, ENGRAM_SIGNALS, "what to rank by (default: all that help)", "in"},  \
    {"explain", ENGRAM_PARAM_FLAG, NULL, "show the parts of each score, and the words attended to", \
     "in"},                                                                                        \
    ENGRAM_TUNING_PARAMS

#define ENGRAM_ANSWER_PARAMS                                                                       \
    {"max-tokens", ENGRAM_PARAM_COUNT, "N", "the longest answer (default: 256)"},                  \
    {"temperature", ENGRAM_PARAM_NUMBER, "T", "0, the default, takes the likeliest words"},        \
    {"seed", ENGRAM_PARAM_COUNT, "N", "for sampling (default: random)"},                           \
    {"think", ENGRAM_PARAM_FLAG, NULL, "let a thinking model think, for up to 2048 tokens"}

#define ENGRAM_UPSTREAM_PARAMS                                                                     \
    {"upstream", ENGRAM_PARAM_TEXT, "URL", "an OpenAI-compatible server, to write the answers"},   \
    {"upstream-model", ENGRAM_PARAM_TEXT, "NAME", "which of its models, if it has several"}
// clang-format on

/* An operation's `configure`, for those. */
engram_status engram_configure_upstream(const engram_call *call, engram_options *options,
                                        engram_buffer *kept, engram_error *err);

/* The options borrow from `where`, which gains the call's conditions. */
engram_search_options engram_search_args(const engram_call *call, engram_buffer *where);

/* The options borrow `search`. */
engram_ask_options engram_ask_args(const engram_call *call, const engram_search_options *search);

/* NULL if out of memory. */
json_t *engram_json_answer(const engram_call *call, const engram_result *result,
                           const char *question);

#endif
