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
};

/* Appends tokens; if `markup`, special tokens are recognised by their names. */
void engram_tokenise(const engram_model *model, const char *text, size_t n, bool markup,
                     engram_buffer *tokens);

#endif
