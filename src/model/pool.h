/* Averaging keys or values on their way into the cache, or a recurrent model's state as it goes
 * along. This needs no geometry. Afterwards the cache holds nothing of use. */
#ifndef ENGRAM_MODEL_POOL_H
#define ENGRAM_MODEL_POOL_H

#include "kv/tap.h"
#include "model/context.h"

/* The context is for reading. */
engram_status engram_context_caches(engram_context *context, engram_caches *out, engram_error *err);

/* Span i is the tokens from bounds[i] up to bounds[i + 1]. The last ends with the run. */
typedef struct {
    const size_t *bounds;
    size_t n;
} engram_spans;

/* Extends the main sequence, only as deep as the tap goes, and writes a mean for each span. */
engram_status engram_context_pool(engram_context *context, engram_run run, engram_spans spans,
                                  const engram_tap *tap, float *means, engram_error *err);

#endif
