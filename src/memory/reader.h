/* The model's standing in the store: its profile, and its number as a reader. */
#ifndef ENGRAM_MEMORY_READER_H
#define ENGRAM_MEMORY_READER_H

#include "memory/engine.h"

/* Sets the engine's readers, profile and lens from the store. A reader is 0 if the model has never
 * read there, or has no geometry. A context has been made. */
engram_status engram_find_reader(engram_engine *engine, engram_error *err);

/* The same, but gives the store a profile and a lens if it lacks them: from the user's cache, or by
 * studying the model. A store keeps its own copy, since its search keys mean nothing with any
 * other. */
engram_status engram_enrol_reader(engram_engine *engine, engram_error *err);

/* Whether the KV of a model that only answers can be spliced. It is tested once, and remembered in
 * the user's cache. The engine has a geometry. */
engram_status engram_find_if_splices(engram_engine *engine, bool *out, engram_error *err);

#endif
