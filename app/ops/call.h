/* What the operations share: reading arguments and writing records. */
#ifndef ENGRAM_OPS_CALL_H
#define ENGRAM_OPS_CALL_H

#include "base/json.h"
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

/* A size, for the library. To that 0 means the default, and one byte holds just as little. */
static inline uint64_t engram_bytes_of(const json_t *args, const char *name)
{
    const json_t *given = json_object_get(args, name);
    return given && json_integer_value(given) == 0 ? 1 : (uint64_t)json_integer_value(given);
}

/* A client's file that is damaged, or holds nothing, is neither the server's fault nor a wrong URL.
 * Returns the status to give that client. */
engram_status engram_blame_upload(const engram_call *call, engram_status st, engram_error *err);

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

/* Appends a value on one line. NULL fails the buffer. */
void engram_put_json(engram_buffer *out, const json_t *value);

/* A string from a path, which need not be UTF-8. */
json_t *engram_json_path(const char *path);

/* An object from a document's metadata. */
json_t *engram_json_metadata(const char *metadata);

json_t *engram_json_progress(const engram_event *event);

json_t *engram_json_tally(const engram_tally *tally);

#endif
