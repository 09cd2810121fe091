/* JSON as Engram reads and stores it. */
#ifndef ENGRAM_TEXT_JSON_H
#define ENGRAM_TEXT_JSON_H

#include "base/buffer.h"

#include <jansson.h>

enum { ENGRAM_JSON_MAX_DEPTH = 256 };

/* Parses any value. Integers beyond 64 bits become strings, so that they keep their digits. Release
 * *out with json_decref(); it is NULL on failure. */
engram_status engram_json_parse(const char *text, size_t n, json_t **out, engram_error *err);

/* Fails if the text, which need not be valid, nests too deeply. Takes no memory. */
engram_status engram_json_check_depth(const char *text, size_t n, engram_error *err);

/* The elements of an array, found and not parsed. */
typedef struct {
    const char *text; /* of the one in hand */
    size_t size;
    bool is_whole; /* once there are no more: the array was closed, and nothing follows it */
    const char *next, *end;
} engram_json_elements;

engram_json_elements engram_json_elements_of(const char *text, size_t n);
bool engram_json_next_element(engram_json_elements *elements);

/* Whether the text seems to be an object with this key. Unlike parsing, this takes no memory. */
bool engram_json_has_key(const char *text, size_t n, const char *key);

/* Appends the one spelling of a parsed value: compact, with sorted keys, strings as in
 * text/decode.h, and no more digits than a number needs. Check out->failed. */
void engram_json_put(engram_buffer *out, json_t *value);

#endif
