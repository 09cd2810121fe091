/* Learning a model's geometry from the nodes of one graph. Private to model/. */
#ifndef ENGRAM_MODEL_PROBE_H
#define ENGRAM_MODEL_PROBE_H

#include "base/digest.h"
#include "kv/image.h"

#include <ggml.h>

/* Start from {0}. */
typedef struct {
    engram_geometry geometry;
    engram_digest rope_names[ENGRAM_MAX_ROPES]; /* of the effective parameters */
    size_t blocks[ENGRAM_N_SIDES]
                 [ENGRAM_MAX_LAYERS]; /* for engram_mix(), by the geometry's layer */
    size_t short_context; /* beyond this many cells RoPE may take other factors; 0 if it has none */
    bool marked; /* the first byte of a layer's cached keys is 0, unless the layer slides */
    bool awaits_keys, awaits_attention, awaits_softmax;
    bool irregular; /* something was not as a geometry can describe it */
} engram_probe;

/* Takes the nodes in order. None need have been computed. */
void engram_probe_node(engram_probe *probe, const struct ggml_tensor *node);

/* Afterwards: checks what the graph showed against an image from the same context. */
void engram_probe_finish(engram_probe *probe, const engram_image *pattern);

/* NULL unless the model attends, in a way that Engram understands. */
const engram_geometry *engram_probe_geometry(const engram_probe *probe);

/* `weights`, with the RoPE parameters that were in effect. */
engram_digest engram_probe_name(const engram_probe *probe, const engram_digest *weights);

#endif
