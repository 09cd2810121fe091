/* Fetching a model that the hub has only as safetensors, and converting it. */
#ifndef ENGRAM_MODEL_FETCH_CHECKPOINT_H
#define ENGRAM_MODEL_FETCH_CHECKPOINT_H

#include "model/fetch/hub.h"
#include "model/fetch/name.h"

/* What to convert to when the name does not say. The string is static. */
engram_status engram_checkpoint_default_quant(engram_hub *hub, const char **quant,
                                              engram_error *err);

/* Downloads the weights into `folder`, where they stay, and writes a GGUF file to `path`. All that
 * can be checked without the weights is checked first. */
engram_status engram_checkpoint_convert(engram_hub *hub, const engram_model_name *name,
                                        const char *folder, const char *path,
                                        const engram_observer *observer, engram_error *err);

#endif
