/* What the operations share: reading arguments and writing records. */
#ifndef ENGRAM_OPS_CALL_H
#define ENGRAM_OPS_CALL_H

#include "base/buffer.h"
#include "ops/ops.h"

#include <math.h>

/* What --by takes, in the order of engram_signal. */
#define ENGRAM_SIGNALS "auto|words|attention|fingerprint|embedding"

/* An argument that was not given is NULL, 0 or false. */
static inline const char *engram_arg_text(const engram_call *call, const char *name)
{
    return json_string_value(json_object_get(call->args, name));
}

static inline uint32_t engram_arg_count(const engram_call *call, const char *name)
{
    return (uint32_t)json_integer_value(json_object_get(call->args, name));
}

static inline bool engram_arg_flag(const engram_call *call, const char *name)
{
    return json_is_true(json_object_get(call->args, name));
}

/* Whether an add's failure was that of some of its files, and not the store's. */
static inline bool engram_only_files_failed(engram_status st, const engram_tally *tally)
{
    return tally->n_failed > 0 && st != ENGRAM_ERR_CANCELLED && st != ENGRAM_ERR_FULL;
}

/* Whether the model is to read what the call has stored, before it returns. */
static inline bool engram_call_reads(const engram_call *call)
{
    return !call->is_served && !engram_arg_flag(call, "no-read");
}

/* Has it do so. A failure says that the text is safe. */
engram_status engram_read_stored(const engram_call *call, engram_tally *tally, engram_error *err);

/* Appends all of a file, or of the call's input if the path is "-". */
engram_status engram_call_read(const engram_call *call, const char *path, size_t limit,
                               engram_buffer *out, engram_error *err);

/* Appends a `const char *` for each string of an array, or of NULL. They are borrowed from it. */
void engram_put_strings(engram_buffer *pointers, const json_t *array);

static inline size_t engram_n_strings(const engram_buffer *pointers)
{
    return pointers->size / sizeof(const char *);
}

/* Sends a record and releases it. NULL is taken to mean that building it ran out of memory. */
engram_status engram_emit(const engram_call *call, json_t *record, engram_error *err);

/* A score or a time, without digits that mean nothing. */
static inline double engram_tidy(double number)
{
    return round(number * 1e4) / 1e4;
}

/* Takes over the item. Returns the array, or if either is NULL, releases the other and returns
 * NULL. */
json_t *engram_json_append(json_t *array, json_t *item);

/* Likewise for the fields of two objects. */
json_t *engram_json_merge(json_t *object, json_t *more);

/* A string of an object; "" if it has none. */
static inline const char *engram_json_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

/* Appends a value on one line. NULL fails the buffer. */
void engram_put_json(engram_buffer *out, const json_t *value);

/* A string from a path, which need not be UTF-8. */
json_t *engram_json_path(const char *path);

/* An object from a document's metadata. */
json_t *engram_json_metadata(const char *metadata);

json_t *engram_json_progress(const engram_event *event);

json_t *engram_json_tally(const engram_tally *tally);

#endif
