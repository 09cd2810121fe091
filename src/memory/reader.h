/* The model's standing in the store: its profile, and its number as a reader. */
#ifndef ENGRAM_MEMORY_READER_H
#define ENGRAM_MEMORY_READER_H

#include "memory/engine.h"

/* Sets the engine's reader and profile from the store. The reader is 0 if the model has never read
 * there, or has no geometry. A context has been made. */
engram_status engram_find_reader(engram_engine *engine, engram_error *err);

/* The same, but gives the store a profile if it has none: from the user's cache, or by studying the
 * model. A store keeps its own copy, since its search keys mean nothing with any other. */
engram_status engram_enrol_reader(engram_engine *engine, engram_error *err);

#endif
