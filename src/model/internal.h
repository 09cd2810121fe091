/* What the files of model/ share. */
#ifndef ENGRAM_MODEL_INTERNAL_H
#define ENGRAM_MODEL_INTERNAL_H

#include "model/model.h"

#include <llama.h>

struct engram_model {
    struct llama_model *llama;
    const struct llama_vocab *vocab;
    const char *template; /* NULL for a model that does not chat */
    engram_digest digest;
    engram_model_settings settings;
    size_t n_gpu_layers; /* as many as are there */
};

/* Why the model is unfit for some purpose, or NULL. */
typedef const char *engram_objection_fn(const engram_model *model);

/* As engram_model_load(), for any purpose. An objection comes before the file is hashed. */
engram_status engram_model_load_unless(const char *path, const engram_model_settings *settings,
                                       engram_objection_fn *object, const engram_observer *observer,
                                       engram_model **out, engram_error *err);

/* Fills an empty list with what an embedder reads: the start of a text in UTF-8, between the
 * tokens that the model expects around it. That is from 1 to `limit` tokens; `limit` exceeds 2. */
void engram_tokenise_framed(const engram_model *model, const char *text, size_t limit,
                            engram_buffer *tokens);

/* Appends tokens; if `markup`, special tokens are recognised by their names. */
void engram_tokenise(const engram_model *model, const char *text, size_t n, bool markup,
                     engram_buffer *tokens);

#endif
