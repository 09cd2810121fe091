/* The digest of a model's weights and tokenizer. */
#ifndef ENGRAM_MODEL_IDENTITY_H
#define ENGRAM_MODEL_IDENTITY_H

#include "base/digest.h"

/* `path` is the first of n_parts files. Each is hashed once, and remembered in the user's cache for
 * as long as it keeps its size and times. */
engram_status engram_model_identify(const char *path, int n_parts, const engram_observer *observer,
                                    engram_digest *out, engram_error *err);

#endif
