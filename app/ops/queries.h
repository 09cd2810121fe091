/* A file of queries: JSON Lines with `_id`, `text` and optionally `where`. */
#ifndef ENGRAM_OPS_QUERIES_H
#define ENGRAM_OPS_QUERIES_H

#include "ops/ops.h"

/* Makes an array of {"id": string, "text": string, "where": ["KEY=VALUE"]}, to be released with
 * json_decref(). The whole file is checked first, so a bad row wastes no searching. */
engram_status engram_queries_parse(const void *bytes, size_t n, json_t **out, engram_error *err);

#endif
