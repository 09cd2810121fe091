#include "text/json.h"

#include "base/json.h"
#include "text/decode.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

/* Jansson's default of 17 digits would turn 0.1 into 0.10000000000000001. */
static void put_real(engram_buffer *out, const json_t *value)
{
    size_t start = out->size;
    for (size_t digits = DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        engram_buffer_truncate(out, start);
        engram_json_dump(out, value, JSON_REAL_PRECISION(digits));
        json_t *again = engram_json_load_string(engram_buffer_text(out) + start, JSON_DECODE_ANY);
        bool exact = json_equal(value, again);
        json_decref(again);
        if (exact) return;
    }
    out->failed = true;
}

/* A new JSON string; NULL if out of memory, since a parsed string is valid. */
static json_t *normal_string(const char *text)
{
    engram_buffer normal = {0};
    bool ok = engram_text_normalise(text, strlen(text), &normal, NULL) == ENGRAM_OK;
    json_t *string = ok ? json_string_nocheck(engram_buffer_text(&normal)) : NULL;
    engram_buffer_free(&normal);
    return string;
}

static void put_string(engram_buffer *out, const char *text)
{
    json_t *string = normal_string(text);
    engram_json_dump(out, string, 0);
    json_decref(string);
}

/* A new object with the same values. Keys that differ only in their form become one. */
static json_t *with_normal_keys(json_t *object)
{
    json_t *copy = json_object();
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        json_t *key = normal_string(json_object_iter_key(at)), *value = json_object_iter_value(at);
        bool failed = json_object_set_nocheck(copy, json_string_value(key), value) != 0;
        json_decref(key);
        if (!failed) continue;
        json_decref(copy);
        return NULL;
    }
    return copy;
}

static int compare_keys(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* The keys, borrowed, in an array that ends with NULL. Release it with free(). */
static const char **sorted_keys(json_t *object)
{
    const char **keys = object ? calloc(json_object_size(object) + 1, sizeof *keys) : NULL;
    if (!keys) return NULL;
    size_t n = 0;
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
        keys[n++] = json_object_iter_key(at);
    qsort(keys, n, sizeof *keys, compare_keys);
    return keys;
}

/* NOLINTBEGIN(misc-no-recursion): parsing has limited the depth */

static void put_object(engram_buffer *out, json_t *value)
{
    json_t *object = with_normal_keys(value);
    const char **keys = sorted_keys(object);
    if (!keys) out->failed = true;
    engram_buffer_puts(out, "{");
    for (size_t i = 0; keys && keys[i]; i++) {
        if (i > 0) engram_buffer_puts(out, ",");
        put_string(out, keys[i]);
        engram_buffer_puts(out, ":");
        engram_json_put(out, json_object_get(object, keys[i]));
    }
    engram_buffer_puts(out, "}");
    free(keys);
    json_decref(object);
}

static void put_array(engram_buffer *out, json_t *array)
{
    engram_buffer_puts(out, "[");
    for (size_t i = 0; i < json_array_size(array); i++) {
        if (i > 0) engram_buffer_puts(out, ",");
        engram_json_put(out, json_array_get(array, i));
    }
    engram_buffer_puts(out, "]");
}

void engram_json_put(engram_buffer *out, json_t *value)
{
    switch (json_typeof(value)) {
    case JSON_OBJECT: put_object(out, value); break;
    case JSON_ARRAY: put_array(out, value); break;
    case JSON_STRING: put_string(out, json_string_value(value)); break;
    case JSON_REAL: put_real(out, value); break;
    default: engram_json_dump(out, value, 0); break;
    }
}

/* NOLINTEND(misc-no-recursion) */
