/* Sinks: the tokens on which heads rest their attention when they have nothing to look for.
 *
 * The first of a prompt is one, and is stored exactly with the opening. But a model also makes
 * sinks of tokens such as " the", in some layers, and these can account for most of what a codec
 * loses. They are told by their values, which are next to nothing. So a fitted codec's piece begins
 * with an exact copy of their rows: a u32 count, and for each a u32 layer, a u32 token, and its
 * keys with RoPE undone and its values, as f16. */
#ifndef ENGRAM_KV_SINKS_H
#define ENGRAM_KV_SINKS_H

#include "kv/piece.h"

/* Marks those among a layer's tokens from `first` to `end`. The result has a place for each token
 * of the state. Release it with free(); NULL if out of memory. */
bool *engram_sinks_find(const engram_state *state, size_t layer, size_t first, size_t end);

/* Appends all of a state's, or sets out->failed. */
void engram_sinks_put(const engram_state *state, const engram_rotor *undo, engram_buffer *out);

/* Steps over them, and fails the reader if any is out of place. */
void engram_sinks_check(engram_reader *r, const engram_geometry *geometry, size_t n_tokens);

/* Writes those of the job's layer over what was decoded. They have been checked. */
void engram_sinks_restore(const engram_layer_job *job, const uint8_t *sinks);

#endif
