/* A passage codec as fitted to one model: what its pieces mean, and what it was found to cost.
 * docs/codecs.md specifies the bytes. */
#ifndef ENGRAM_KV_CODEBOOK_H
#define ENGRAM_KV_CODEBOOK_H

#include "kv/heads.h"
#include "kv/piece.h"

/* Stored, so the numbers cannot change. */
typedef enum {
    ENGRAM_CODEC_F16,
    ENGRAM_CODEC_INT8,
    ENGRAM_CODEC_HADAMARD,
    ENGRAM_CODEC_COLD
} engram_method;

enum {
    ENGRAM_N_METHODS = ENGRAM_CODEC_COLD + 1,
    ENGRAM_MIN_BITS = 2,
    ENGRAM_MAX_BITS = 8,
    ENGRAM_BLOCK = 64, /* of a head's channels, which the cold codec transforms together */
    ENGRAM_COLD_RATIO = 8
};

/* A gain or a deviation is within this factor of 1, and a mean is no larger. */
#define ENGRAM_CODEBOOK_RANGE 0x1p30F

/* Mean KL divergences of the model's predictions, in nats. */
typedef struct {
    float own;
    float f16, int8; /* for comparison. The first is the noise of the model's own arithmetic */
} engram_losses;

/* It points to itself, so it cannot be copied. */
struct engram_codebook {
    engram_codec codec;
    engram_method method;
    engram_losses losses;
    engram_heads heads;

    /* By channel. What is coded is (x - mean) / gain, with RoPE undone. */
    float *means, *gains;

    uint8_t *bits; /* Hadamard: by head */

    /* Cold. Channel i is the sum over j of basis[i][j] times the j-th coefficient of its block. */
    float (*basis)[ENGRAM_BLOCK];
    float *deviations; /* of the coefficients */

    /* Set by sealing. */
    engram_buffer bytes;
    engram_digest id; /* of the bytes */
};

/* Makes one with means of 0, gains and deviations of 1, and nothing else. NULL if out of memory. */
engram_codebook *engram_codebook_new(engram_method method, const engram_geometry *geometry);
void engram_codebook_free(engram_codebook *book);

/* Gives it its stored form and its name. Until then, its pieces are for trials only. */
engram_status engram_codebook_seal(engram_codebook *book, const engram_geometry *geometry,
                                   const engram_digest *key, engram_error *err);

/* Anything wrong with the bytes, which may be anyone's, is ENGRAM_ERR_CORRUPT. */
engram_status engram_codebook_open(const void *bytes, size_t size, const engram_geometry *geometry,
                                   const engram_digest *key, engram_codebook **out,
                                   engram_error *err);

/* What engram_codebook_new() starts from. Their `book` is NULL, so they cannot code as they are. */
extern const engram_codec engram_codec_hadamard, engram_codec_cold;
const engram_codec *engram_codec_of(engram_method method);

/* The Hadamard codec's mean squared error, for numbers of unit variance. */
float engram_hadamard_error(size_t bits);

#endif
