/* Stored KV, in Engram's own two formats, and its way back into a state. docs/formats.md specifies
 * the bytes. */
#ifndef ENGRAM_KV_PIECE_H
#define ENGRAM_KV_PIECE_H

#include "base/seal.h"
#include "kv/rope.h"
#include "kv/state.h"

/* Each is defined in the file of its name. */
typedef struct {
    engram_kind kind;
    size_t bytes_per_number, bytes_per_head; /* for sizing: a head's row may carry a scale */

    /* Whether keys are stored with RoPE undone, so that they can be put at any position. */
    bool movable;

    /* Convert all the tokens of one layer, and return false if out of memory. A movable codec's
     * rotor is indexed by the state's tokens. */
    bool (*encode)(const engram_state *state, size_t layer, const engram_rotor *undo, uint8_t *out);
    bool (*decode)(const uint8_t *in, size_t n_tokens, const engram_rotor *apply,
                   const engram_state *state, size_t layer, size_t first);
} engram_codec;

extern const engram_codec engram_codec_exact; /* for prefixes: f16, as the model left it */
extern const engram_codec engram_codec_int8;  /* for passages: half the size, and movable */

/* A run of tokens' KV whose checksum and shape have been checked. It borrows its bytes. */
typedef struct {
    const engram_codec *codec;
    size_t first_position; /* where it was read */
    size_t n_tokens;
    const uint8_t *layers;
} engram_piece;

/* Replaces the contents of `out` with all of the state, sealed under `key`. */
engram_status engram_piece_encode(const engram_codec *codec, const engram_state *state,
                                  const engram_digest *key, engram_buffer *out, engram_error *err);

/* `bytes` is aligned to 2. Anything wrong with them is ENGRAM_ERR_CORRUPT. */
engram_status engram_piece_open(const engram_codec *codec, const engram_geometry *geometry,
                                const engram_digest *key, const void *bytes, size_t size,
                                engram_piece *out, engram_error *err);

/* Makes a state of n >= 1 pieces, one after another from position 0. A piece that is not movable
 * must land where it was read. Free the state, even on failure. */
engram_status engram_splice(const engram_piece *pieces, size_t n, const engram_geometry *geometry,
                            bool transposed, uint32_t n_threads, engram_state *out,
                            engram_error *err);

/* The state that a piece was made from, to be looked at but not restored. Free it, even on failure.
 */
engram_status engram_piece_decode(const engram_piece *piece, const engram_geometry *geometry,
                                  engram_state *out, engram_error *err);

#endif
