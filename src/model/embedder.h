/* A text embedder: any GGUF model that pools a text into one vector. One thread at a time. */
#ifndef ENGRAM_MODEL_EMBEDDER_H
#define ENGRAM_MODEL_EMBEDDER_H

#include "base/digest.h"
#include "model/model.h"

typedef struct engram_embedder engram_embedder;

/* Borrows the observer, whose cancellation stops an evaluation in mid-batch. A model that makes no
 * pooled embeddings is ENGRAM_ERR_UNSUPPORTED. Release *out with engram_embedder_free(). */
engram_status engram_embedder_load(const char *path, const engram_model_settings *settings,
                                   uint32_t n_threads, const engram_observer *observer,
                                   engram_embedder **out, engram_error *err);
void engram_embedder_free(engram_embedder *embedder);

size_t engram_embedder_dim(const engram_embedder *embedder);

/* Names the weights and the tokenizer. Vectors of different makers cannot be compared. */
engram_digest engram_embedder_maker(const engram_embedder *embedder);

/* Writes a unit vector for each of n texts in UTF-8, one after another. Nothing in a text is
 * markup: "[SEP]" is five characters. A text is cut at the length that the model was trained for,
 * or at 1,024 tokens. Its vector depends on the other texts only by rounding. */
engram_status engram_embed(engram_embedder *embedder, const char *const *texts, size_t n,
                           float *out, engram_error *err);

#endif
