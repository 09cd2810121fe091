/* The part of engram_read() that a conversation needs. */
#ifndef ENGRAM_MEMORY_READ_H
#define ENGRAM_MEMORY_READ_H

#include "memory/handle.h"

/* Reads what is unread in one space. The model is loaded. If it is not the store's, it reads only
 * for itself, and does not take the store over. */
engram_status engram_read_space(engram *memory, const char *space, engram_error *err);

#endif
