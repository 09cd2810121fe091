/* A request's target, as the client wrote it. */
#ifndef ENGRAM_HTTP_TARGET_H
#define ENGRAM_HTTP_TARGET_H

#include "base/error.h"

#include <jansson.h>

/* Whether its path fits a pattern such as "/v1/documents/{id}". A name in braces stands for a
 * segment that is not empty, in which a slash has to be written as %2F. */
bool engram_target_fits(const char *target, const char *pattern);

/* Decodes those segments of a target that fits, or its query, into an object of strings. */
engram_status engram_target_take_path(const char *target, const char *pattern, json_t *fields,
                                      engram_error *err);
engram_status engram_target_take_query(const char *target, json_t *fields, engram_error *err);

#endif
