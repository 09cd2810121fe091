/* llama.cpp's process-wide state: its back ends and its log. Private to model/. */
#ifndef ENGRAM_MODEL_BACKEND_H
#define ENGRAM_MODEL_BACKEND_H

#include "base/error.h"

/* Loads the back ends, once, and diverts llama.cpp's log from stderr. */
engram_status engram_backend_start(engram_error *err);

bool engram_backend_has_gpu(void);

/* Whether graphs are computed by one device, and so in one piece. */
bool engram_backend_is_alone(void);

/* llama.cpp gives its reasons only in its log. Clear it before a call; after a failure, this is the
 * first error that the calling thread logged. */
void engram_backend_clear_error(void);
const char *engram_backend_error(void);

#endif
