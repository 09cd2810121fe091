/* Stored KV, in Engram's own formats, and its way back into a state. docs/codecs.md specifies the
 * bytes. */
#ifndef ENGRAM_KV_PIECE_H
#define ENGRAM_KV_PIECE_H

#include "base/seal.h"
#include "kv/rope.h"
#include "kv/state.h"

typedef struct engram_codec engram_codec;
typedef struct engram_codebook engram_codebook;

/* Some tokens of one layer of a state. The rotor is indexed by the state's tokens, and undoes RoPE
 * for encoding, which in all codecs but f16 takes every token. */
typedef struct {
    const engram_codec *codec;
    const engram_state *state;
    const engram_rotor *rotor;
    size_t layer, first, n_tokens;
} engram_layer_job;

/* Each is defined in the file of its name. Its functions return false if out of memory. */
struct engram_codec {
    engram_kind kind;

    /* Whether keys are stored with RoPE undone, so that they can be put at any position. */
    bool movable;

    /* Whether it needs a codebook. Each piece then names that, and keeps its sinks exact. */
    bool fitted;
    const engram_codebook *book;

    /* A codec has either the first two, or the third: that appends every layer, each after its
     * size as a u32, which is at least engram_least_size(). */
    size_t (*token_size)(const engram_codec *codec, const engram_geometry *geometry, size_t layer);
    bool (*encode)(const engram_layer_job *job, uint8_t *out);
    bool (*encode_whole)(const engram_layer_job *job, engram_buffer *out);

    bool (*decode)(const engram_layer_job *job, const uint8_t *in, size_t size);
};

extern const engram_codec engram_codec_exact; /* for prefixes: f16, as the model left it */
extern const engram_codec engram_codec_f16;   /* the same size, and movable */
extern const engram_codec engram_codec_int8;  /* half the size, and movable */

/* The bytes that a token takes, headers and sinks aside; at the most, for a codec whose sizes vary.
 */
size_t engram_token_size(const engram_codec *codec, const engram_geometry *geometry);

/* An eighth of a bit a number, so that a few bytes cannot claim to be a huge state. */
size_t engram_least_size(const engram_geometry *geometry, size_t layer, size_t n_tokens);

/* A run of tokens' KV whose checksum and shape have been checked. It borrows its bytes. */
typedef struct {
    const engram_codec *codec;
    size_t first_position; /* where it was read */
    size_t n_tokens;
    const uint8_t *sinks; /* if the codec is fitted */
    const uint8_t *layers;
} engram_piece;

/* Replaces the contents of `out` with all of the state, sealed under `key`. */
engram_status engram_piece_encode(const engram_codec *codec, const engram_state *state,
                                  const engram_digest *key, engram_buffer *out, engram_error *err);

/* Which movable codec the bytes claim, unchecked; NULL if none. If it is fitted, sets the name of
 * the codebook, whose own codec is the one to open them with. */
const engram_codec *engram_piece_peek(const void *bytes, size_t size, engram_digest *book);

/* Checks a passage's envelope, which takes neither a model nor a codebook. */
engram_status engram_piece_check(const void *bytes, size_t size, const engram_digest *key,
                                 engram_error *err);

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
