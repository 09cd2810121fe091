#include "ops/call.h"

static engram_status run_copy(const engram_call *call, engram_error *err)
{
    engram_tally tally = {.size = sizeof tally};
    engram_status st = engram_copy(call->memory, engram_arg_text(call, "destination"), &tally, err);
    if (st != ENGRAM_OK) return st;
    return engram_emit(call,
                       json_pack("{sI sI sI}", "copied", (json_int_t)tally.n_added,
                                 "passages_with_kv", (json_int_t)tally.n_with_kv,
                                 "passages_with_cold_kv", (json_int_t)tally.n_cooled),
                       err);
}

const engram_op engram_op_copy = {
    .name = "copy",
    .summary = "Copy the whole store to a new folder or PostgreSQL database",
    .details =
        "Text, conversations, feedback, settings, search keys and KV all go, so nothing is read\n"
        "again. The store may be in use meanwhile. The copy is made whole or not at all,\n"
        "and then gets its own objects in the cold store, or in the one that --cold names.",
    .example = "copy postgresql://db.example.org/engram",
    .operands = {{"destination", ENGRAM_PARAM_TEXT, "DIR|URL"}},
    .run = run_copy,
};
