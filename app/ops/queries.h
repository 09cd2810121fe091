/* A file of queries: JSON Lines with `_id`, `text` and optionally `where`. */
#ifndef ENGRAM_OPS_QUERIES_H
#define ENGRAM_OPS_QUERIES_H

#include "ops/ops.h"

/* Makes an array of {"id": string, "text": string, "where": ["KEY=VALUE"], "line": its number,
 * "row": all of it}, to be released with json_decref(). The whole file is checked first, so a bad
 * row wastes no searching. */
engram_status engram_queries_parse(const void *bytes, size_t n, json_t **out, engram_error *err);

static inline size_t engram_query_line(const json_t *query)
{
    return (size_t)json_integer_value(json_object_get(query, "line"));
}

/* Adds the condition that a document has the query's own value for this key of metadata. */
engram_status engram_query_confine(json_t *query, const char *key, engram_error *err);

/* Makes an array of "KEY=VALUE" from an object, one such string, or an array of them; NULL if it is
 * none of those. */
json_t *engram_json_conditions(json_t *where);

#endif
