/* Turning other APIs' requests into the chat completion that llama-server makes of them.
 *
 * The server shows the prompt only of a chat completion. These keep what can change a prompt, and
 * the result is never sent as a request: one that differs from the server's only loses the cache.
 * Each returns NULL for a request that is malformed or holds more than text. */
#ifndef ENGRAM_PROXY_CONVERT_H
#define ENGRAM_PROXY_CONVERT_H

#include <jansson.h>
#include <stdbool.h>
#include <string.h>

json_t *engram_chat_from_messages(json_t *request);
json_t *engram_chat_from_responses(json_t *request);

/* "" if it is not a string. */
static inline const char *engram_field(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static inline bool engram_field_is(const json_t *object, const char *key, const char *value)
{
    return strcmp(engram_field(object, key), value) == 0;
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
