/* Reading RoPE's parameters, as they are in effect, from a graph. Private to model/. */
#ifndef ENGRAM_MODEL_ROTATION_H
#define ENGRAM_MODEL_ROTATION_H

#include "base/digest.h"
#include "kv/geometry.h"

#include <ggml.h>

typedef struct {
    engram_rope rope;
    engram_digest name;   /* of the parameters */
    size_t short_context; /* the context that its factors were made for, or 0 if it has none */
} engram_rotation;

/* Returns false if the keys are turned in a way that a rope cannot describe; they still get a name.
 * Keys that show no RoPE are taken as not turned. Where that is wrong, the self-test fails. */
bool engram_rotation_of(const struct ggml_tensor *keys, engram_rotation *out);

#endif
