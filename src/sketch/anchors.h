/* Anchors: a model's fingerprints of words that every model is shown, for fitting bridges.
 *
 * A fingerprint is a mean over tokens, so single words teach a bridge what passages would, and one
 * short text gives dozens of them. Any tokenizer can be made to break between words. */
#ifndef ENGRAM_SKETCH_ANCHORS_H
#define ENGRAM_SKETCH_ANCHORS_H

#include "sketch/recipe.h"

enum { ENGRAM_N_ANCHOR_TEXTS = 42 };
extern const char *const engram_anchor_texts[ENGRAM_N_ANCHOR_TEXTS];

engram_digest engram_anchor_texts_digest(void);

/* The length of the word that starts the text, with the space before it. 0 at the end. */
static inline size_t engram_anchor_word(const char *text)
{
    return *text == '\0' ? 0 : 1 + strcspn(text + 1, " ");
}

/* The words of all the texts. */
size_t engram_n_anchors(void);

/* From the tap's mean for each word of a text, writes as many anchors. False if out of memory. */
bool engram_anchors_take(const engram_recipe *recipe, engram_grid words, float *anchors);

/* The name that a space's anchors are kept under. */
engram_digest engram_anchors_key(const engram_vector_space *space);

/* Replaces the contents of `out`. */
engram_status engram_anchors_encode(const engram_vector_space *space, engram_grid anchors,
                                    engram_buffer *out, engram_error *err);

/* Anything wrong with the bytes is ENGRAM_ERR_CORRUPT. *out is empty on failure. */
engram_status engram_anchors_decode(const engram_vector_space *space, const void *bytes,
                                    size_t size, engram_grid *out, engram_error *err);

#endif
