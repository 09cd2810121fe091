/* Reading and building the JSON that passes through the proxy. */
#ifndef ENGRAM_PROXY_FIELDS_H
#define ENGRAM_PROXY_FIELDS_H

#include "base/json.h"

static inline bool engram_json_text_is(const json_t *object, const char *key, const char *value)
{
    return strcmp(engram_json_text(object, key), value) == 0;
}

/* Takes the value, even if it is NULL or there is no memory. */
static inline bool engram_append(json_t *array, json_t *value)
{
    return json_array_append_new(array, value) == 0;
}

static inline bool engram_set(json_t *object, const char *key, json_t *value)
{
    return json_object_set_new(object, key, value) == 0;
}

#endif
