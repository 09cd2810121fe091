/* Reading the nodes of llama.cpp's compute graph. Private to model/.
 *
 * Nodes are known by what they do to a cache, not by their names or the architecture's, so this
 * needs no table of models. A node's `depth` is its layer's place in the model. */
#ifndef ENGRAM_MODEL_GRAPH_H
#define ENGRAM_MODEL_GRAPH_H

#include "kv/bank.h"

#include <ggml.h>

/* If the node multiplies queries by a layer's cached keys, returns the queries, as
 * f32[head][token][key_dim] with strides of their own. Otherwise NULL. */
const struct ggml_tensor *engram_node_queries(const struct ggml_tensor *node, size_t *depth);

/* If the node writes a layer's keys, or values, to the cache, returns them as f32. Otherwise NULL.
 */
const struct ggml_tensor *engram_node_rows(const struct ggml_tensor *node, engram_side side,
                                           size_t *depth);

/* Whether a GPU may compute the node straight into the cache, and never fill its own tensor. A
 * watcher that wants the rows asks for such nodes too, which keeps the two steps apart. */
bool engram_node_may_fuse(const struct ggml_tensor *node);

/* Whether the node replaces a layer's long-term recurrent state, which it then holds as f32. */
bool engram_node_is_state(const struct ggml_tensor *node, size_t *depth);

/* The node that computed these numbers, behind any change of shape or length. */
const struct ggml_tensor *engram_node_producer(const struct ggml_tensor *tensor);

/* Replaces the contents of `out` with a batch's rows, as f32[token][width]. A tensor may be on a
 * GPU, so it is never read in place. NULL if out of memory. */
float *engram_node_fetch(const struct ggml_tensor *rows, size_t n_tokens, engram_buffer *out);

#endif
