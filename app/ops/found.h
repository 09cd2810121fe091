/* What a search found, as JSON. */
#ifndef ENGRAM_OPS_FOUND_H
#define ENGRAM_OPS_FOUND_H

#include "ops/call.h"

/* Adds the confidence, the signals, the hits under `key`, and if the call asks for it, how they
 * came about. Takes over the record, which may be NULL, and returns it; or NULL if out of memory.
 */
json_t *engram_json_found(json_t *record, const char *key, const engram_call *call,
                          const engram_result *result, const char *query);

#endif
