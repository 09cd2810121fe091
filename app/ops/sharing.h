/* What import and inspect share. */
#ifndef ENGRAM_OPS_SHARING_H
#define ENGRAM_OPS_SHARING_H

#include "ops/ops.h"

#define ENGRAM_MAX_FILE_PARAM                                                                      \
    {                                                                                              \
        "max-file", ENGRAM_PARAM_BYTES, "SIZE", "the largest file or download (default: 16G)"      \
    }

/* As the library takes it: 0 for the default. */
uint64_t engram_max_file(const engram_call *call);

#endif
