/* Shared libraries that few commands need, and that are therefore loaded on demand. */
#ifndef ENGRAM_BASE_LIBRARY_H
#define ENGRAM_BASE_LIBRARY_H

#include "base/error.h"

#ifdef __APPLE__
#define ENGRAM_LIBRARY_FILE(name, version) name "." version ".dylib"
#else
#define ENGRAM_LIBRARY_FILE(name, version) name ".so." version
#endif

typedef struct {
    const char *name;
    size_t offset; /* of its pointer in a table of functions */
} engram_symbol;

/* Loads the first of the files that can be loaded, for good, and fills in the table from it. Each
 * list ends with a NULL name. */
engram_status engram_library_load(const char *const *files, const engram_symbol *symbols,
                                  void *table, engram_error *err);

#endif
