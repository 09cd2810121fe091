/* add --watch. */
#ifndef ENGRAM_OPS_WATCH_H
#define ENGRAM_OPS_WATCH_H

#include "ops/ops.h"

/* Adds the call's paths, and then whatever changes in them, until it is cancelled. Each change, and
 * each reading that follows, makes a record. */
engram_status engram_watch(const engram_call *call, engram_error *err);

#endif
