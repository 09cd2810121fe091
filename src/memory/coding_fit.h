/* Running a model to make a codebook for it. */
#ifndef ENGRAM_MEMORY_CODING_FIT_H
#define ENGRAM_MEMORY_CODING_FIT_H

#include "kv/codec_name.h"
#include "memory/held.h"

/* How much KL divergence "auto" may add to the model's noise, in nats, on the built-in text. Other
 * text can lose three times as much. */
#define ENGRAM_KL_BUDGET 0.0015F

/* With quantised weights a model rounds its activations, so any change to KV moves its predictions.
 * f16 shows most of that, but leaves some of the rounding as it was. */
static inline float engram_noise_of(const engram_losses *losses)
{
    return 1.5F * losses->f16;
}

/* Whether a codec loses so much that a user should hear of it. */
static inline bool engram_is_ruinous(const engram_losses *losses)
{
    return losses->own > engram_noise_of(losses) + 0.1F;
}

/* Fits what is wished for, measures it, and seals it. This costs about as much as reading 3,000
 * tokens. It leaves the engine's contexts as they were, so it can be called in mid-reading. The
 * engine has a geometry, and its KV can be spliced. */
engram_status engram_coding_fit(engram_engine *engine, engram_codec_wish wish,
                                engram_codebook **out, engram_error *err);

#endif
