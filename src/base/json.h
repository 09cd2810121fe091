/* Reading and writing with Jansson, for the parts that link to it.
 *
 * When Jansson cannot allocate, it may blame the text, or drop bytes from a string and carry on.
 * Only errno tells, and Jansson clears that for each number. So it is fed the text in pieces that
 * end with the numbers, and errno is looked at in between. */
#ifndef ENGRAM_BASE_JSON_H
#define ENGRAM_BASE_JSON_H

#include "base/buffer.h"

#include <errno.h>
#include <jansson.h>
#include <stdbool.h>
#include <string.h>

typedef struct {
    const char *next;
    size_t left;
    bool ran_out; /* of memory */
} engram_json_feed;

static inline size_t engram_json_next_piece(void *out, size_t room, void *user)
{
    engram_json_feed *feed = user;
    feed->ran_out |= errno == ENOMEM;
    size_t n = 0, most = room < feed->left ? room : feed->left;
    for (bool in_number = false; n < most && !feed->ran_out; n++) {
        bool is_digit = feed->next[n] >= '0' && feed->next[n] <= '9';
        if (in_number && !is_digit) break;
        in_number = is_digit;
    }
    if (n == 0) return 0;
    memcpy(out, feed->next, n);
    feed->next += n;
    feed->left -= n;
    return n;
}

/* As json_loadb(). Without memory the result is NULL, the error's text is empty, and errno is
 * ENOMEM. There are two tries, since malloc() can set errno on its way to success. */
static inline json_t *engram_json_load(const void *text, size_t n, size_t flags,
                                       json_error_t *error)
{
    for (int tries = 0; tries < 2; tries++) {
        engram_json_feed feed = {text, n};
        errno = 0;
        json_t *value = json_load_callback(engram_json_next_piece, &feed, flags, error);
        if (!feed.ran_out && errno != ENOMEM) return value;
        json_decref(value);
    }
    if (error) *error = (json_error_t){0};
    errno = ENOMEM;
    return NULL;
}

static inline json_t *engram_json_load_string(const char *text, size_t flags)
{
    return text ? engram_json_load(text, strlen(text), flags, NULL) : NULL;
}

/* Whether that, and not the value, is why json_unpack_ex() failed. */
static inline bool engram_json_ran_out(const json_error_t *error)
{
    return json_error_code(error) == json_error_out_of_memory;
}

/* A string of an object; "" if it has none. */
static inline const char *engram_json_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static inline int engram_json_put_piece(const char *bytes, size_t n, void *out)
{
    engram_buffer_put(out, bytes, n);
    return 0;
}

/* Appends a value, as json_dumps() would spell it. NULL fails the buffer. */
static inline void engram_json_dump(engram_buffer *out, const json_t *value, size_t flags)
{
    if (json_dump_callback(value, engram_json_put_piece, out, flags | JSON_ENCODE_ANY) != 0)
        out->failed = true;
}

#endif
