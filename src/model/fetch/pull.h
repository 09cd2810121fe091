/* Bringing a model from the hub into the cache. */
#ifndef ENGRAM_MODEL_FETCH_PULL_H
#define ENGRAM_MODEL_FETCH_PULL_H

#include "base/observer.h"
#include "model/fetch/name.h"

/* Downloads the repository's GGUF or, if it has none, converts its safetensors. After a success,
 * engram_cache_find() finds the name. */
engram_status engram_model_pull(const engram_model_name *name, const engram_observer *observer,
                                engram_error *err);

#endif
