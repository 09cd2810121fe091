/* Reading llama.cpp's compute graph. Private to model/.
 *
 * Nodes are known by what they do to the KV cache, not by their names or the architecture's, so
 * this needs no table of models. */
#ifndef ENGRAM_MODEL_GRAPH_H
#define ENGRAM_MODEL_GRAPH_H

#include "base/digest.h"
#include "kv/geometry.h"

#include <ggml.h>

/* Learns a geometry from the nodes of one graph, in order. Start from {0}. */
typedef struct {
    engram_geometry geometry;
    engram_digest rope_names[ENGRAM_MAX_ROPES]; /* of the effective parameters */
    size_t n_written;                           /* layers whose keys have gone to the cache */
    bool awaits_softmax;
    bool irregular; /* something was not one cache of keys and values per layer */
} engram_probe;

void engram_probe_node(engram_probe *probe, const struct ggml_tensor *node);

/* NULL unless the graph was one that Engram understands. */
const engram_geometry *engram_probe_geometry(const engram_probe *probe);

/* `weights`, with the RoPE parameters that were in effect. */
engram_digest engram_probe_name(const engram_probe *probe, const engram_digest *weights);

/* If the node multiplies a layer's queries by its cached keys, returns the queries, as
 * f32[head][token][key_dim] with strides of their own. Otherwise NULL. */
const struct ggml_tensor *engram_node_queries(const struct ggml_tensor *node, size_t *layer);

/* If the node writes a layer's keys, or values, to the cache, returns them. Otherwise NULL. */
const struct ggml_tensor *engram_node_keys(const struct ggml_tensor *node, size_t *layer);
const struct ggml_tensor *engram_node_values(const struct ggml_tensor *node, size_t *layer);

#endif
