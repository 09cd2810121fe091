/* Conversations as other programs write them: messages with a "role" and a "content". */
#ifndef ENGRAM_OPS_MESSAGES_H
#define ENGRAM_OPS_MESSAGES_H

#include "base/error.h"

#include <jansson.h>

/* Takes JSON Lines, an array, or an object with "messages". Makes {"system", "turns": [{"message",
 * "reply", "time"}]}, with at least one turn, and leaves out the fields that have nothing. Release
 * *out with json_decref(); it is NULL on failure. */
engram_status engram_messages_parse(const void *bytes, size_t n, json_t **out, engram_error *err);

#endif
