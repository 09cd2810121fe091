#ifndef ENGRAM_OPS_INSPECT_MODEL_H
#define ENGRAM_OPS_INSPECT_MODEL_H

#include "ops/ops.h"

/* What `inspect` says of the handle's model. */
engram_status engram_inspect_model(const engram_call *call, engram_error *err);

#endif
