/* From a model's name to a GGUF file on this machine. docs/models.md describes the names. */
#ifndef ENGRAM_MODEL_FETCH_LOCATE_H
#define ENGRAM_MODEL_FETCH_LOCATE_H

#include "base/observer.h"

#define ENGRAM_DEFAULT_MODEL "smollm2-360m"

/* Turns a model's name into the path of a GGUF file, fetching it first if need be. Release *path
 * with free(); it is NULL on failure. A model that is already here is found without the network.
 * Any number of threads and processes may ask for the same model at once. */
engram_status engram_model_locate(const char *name, const engram_observer *observer, char **path,
                                  engram_error *err);

/* Whether engram_model_locate() treats the name as a file, not as something to fetch. */
bool engram_model_is_file(const char *name);

/* Whether it would find the model without fetching it. */
bool engram_model_is_here(const char *name);

#endif
