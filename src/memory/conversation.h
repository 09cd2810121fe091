/* An open conversation. Its prompt is
 *
 *     sink   hot turn ... hot turn   recalled block ... recalled block   message
 *
 * window.c keeps the first two, recollect.c chooses the third, and say.c leads a turn. */
#ifndef ENGRAM_MEMORY_CONVERSATION_H
#define ENGRAM_MEMORY_CONVERSATION_H

#include "memory/turns.h"
#include "memory/window.h"

struct engram_conversation {
    engram *memory;
    engram_thread thread;
    engram_conversation_info info;
    uint64_t window_asked;
    engram_window window;
    engram_shelf shelf; /* its own, so that a search of documents does not push its keys out */
};

/* Loads the model, and the turns that can be hot. */
engram_status engram_conversation_prepare(engram_conversation *c, bool think, engram_error *err);

#endif
