/* What a model predicts after every token of a run, and not only after the last. */
#ifndef ENGRAM_MODEL_LOGITS_H
#define ENGRAM_MODEL_LOGITS_H

#include "model/context.h"

/* Borrows the logits that follow the index-th token. */
typedef void engram_logits_fn(size_t index, const float *logits, void *user);

/* As engram_context_extend(), for a context made ENGRAM_FOR_READING, with a geometry. */
engram_status engram_context_predict(engram_context *context, engram_run run,
                                     engram_logits_fn *visit, void *user, engram_error *err);

#endif
