#ifndef ENGRAM_MODEL_BOS_H
#define ENGRAM_MODEL_BOS_H

#include "model/model.h"

/* Appends the token that begins a raw text, if the model has the habit of one. */
void engram_model_begin(const engram_model *model, engram_buffer *tokens);

#endif
