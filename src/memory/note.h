#ifndef ENGRAM_MEMORY_NOTE_H
#define ENGRAM_MEMORY_NOTE_H

#include "memory/handle.h"

/* Tells the caller, in a whole sentence, what was carried or left. It is not a warning. */
void engram_note(const engram *memory, const char *format, ...) ENGRAM_PRINTF(2, 3);

#endif
