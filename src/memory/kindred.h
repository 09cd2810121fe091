/* Comparing a fingerprint that another program took with those of the same maker, and no others. */
#ifndef ENGRAM_MEMORY_KINDRED_H
#define ENGRAM_MEMORY_KINDRED_H

#include "memory/collection.h"

/* If the document has such a fingerprint, fills a zeroed collection's album: that document first.
 * Otherwise, and if there is no such document, the album stays empty. */
engram_status engram_collect_kindred(engram_collection *c, engram *memory, const char *id,
                                     const engram_similar_options *options, engram_error *err);

#endif
