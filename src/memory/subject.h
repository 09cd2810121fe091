/* The document that engram_similar() compares the others with. */
#ifndef ENGRAM_MEMORY_SUBJECT_H
#define ENGRAM_MEMORY_SUBJECT_H

#include "memory/collection.h"

/* Makes a document the first sheet of an empty album, and has the collection pass over it. Its
 * stored fingerprints serve, unless it lacks some or another model is chosen. Call it outside any
 * transaction. */
engram_status engram_collect_subject(engram_collection *c, const char *id,
                                     const engram_similar_options *options, engram_error *err);

#endif
