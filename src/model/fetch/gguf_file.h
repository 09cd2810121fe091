/* What can be told about a GGUF file without parsing it. */
#ifndef ENGRAM_MODEL_FETCH_GGUF_FILE_H
#define ENGRAM_MODEL_FETCH_GGUF_FILE_H

#include "base/error.h"

/* Whether the path is a file that starts as a GGUF does. Errors call it `name`. */
engram_status engram_gguf_check(const char *path, const char *name, engram_error *err);

/* STEM.gguf, or part of a split model: STEM-00002-of-00003.gguf. */
typedef struct {
    size_t n_stem;
    unsigned part, n_parts; /* from 1; both are 1 for a model in one file */
} engram_gguf_name;

bool engram_gguf_name_parse(const char *path, engram_gguf_name *out);

/* The reverse, newly allocated; NULL if out of memory. */
char *engram_gguf_name_format(const char *stem, engram_gguf_name name);

#endif
