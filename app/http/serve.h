#ifndef ENGRAM_HTTP_SERVE_H
#define ENGRAM_HTTP_SERVE_H

#include "ops/ops.h"

extern const engram_op engram_op_serve;

#endif
