/* Turning one tensor's weights into the bytes that a GGUF file holds. */
#ifndef ENGRAM_MODEL_FETCH_WEIGHTS_H
#define ENGRAM_MODEL_FETCH_WEIGHTS_H

#include "base/observer.h"
#include "model/fetch/plan.h"

/* Reads the tensor from its shard and writes it to fd, which is called `name` in errors. Only one
 * head's worth of rows is in memory at a time. */
engram_status engram_weights_write(const engram_planned_tensor *tensor, uint32_t head_dim, int fd,
                                   const char *name, const engram_observer *observer,
                                   engram_error *err);

#endif
