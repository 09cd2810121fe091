/* Running a set's queries by one signal. */
#ifndef ENGRAM_OPS_EVAL_RUN_H
#define ENGRAM_OPS_EVAL_RUN_H

#include "eval/summary.h"
#include "ops/eval_set.h"

/* Fills in an outcome for each of the set's queries. `name` is the signal's. */
engram_status engram_eval_run(const engram_call *call, const engram_eval_set *set, engram_signal by,
                              const char *name, engram_outcome *outcomes, engram_error *err);

#endif
