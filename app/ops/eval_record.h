#ifndef ENGRAM_OPS_EVAL_RECORD_H
#define ENGRAM_OPS_EVAL_RECORD_H

#include "eval/summary.h"

#include <jansson.h>

/* The record of `eval`; NULL if out of memory. */
json_t *engram_json_evaluation(const engram_evaluation *evaluation);

#endif
