/* A growing array of bytes, for building strings, records and arrays of any type.
 *
 * Start from {0}. Failure sticks: append several things, then check `failed` once. The bytes are
 * always followed by a NUL, unless nothing was ever appended and `data` is NULL. */
#ifndef ENGRAM_BASE_BUFFER_H
#define ENGRAM_BASE_BUFFER_H

#include "base/error.h"

typedef struct {
    void *data;
    size_t size, capacity;
    bool failed;
} engram_buffer;

/* Appends n uninitialised bytes and returns them, or NULL. Earlier pointers become invalid. */
void *engram_buffer_extend(engram_buffer *buffer, size_t n);

void engram_buffer_put(engram_buffer *buffer, const void *bytes, size_t n);
void engram_buffer_puts(engram_buffer *buffer, const char *text);
void engram_buffer_printf(engram_buffer *buffer, const char *format, ...) ENGRAM_PRINTF(2, 3);

/* Little-endian, as base/reader.h reads them. */
void engram_buffer_put_u32(engram_buffer *buffer, uint32_t value);
void engram_buffer_put_u64(engram_buffer *buffer, uint64_t value);
void engram_buffer_put_f32(engram_buffer *buffer, float value);

/* Keeps the first `size` bytes, and the memory. */
void engram_buffer_truncate(engram_buffer *buffer, size_t size);

/* The contents as a string, never NULL. Borrowed until the buffer next changes. */
const char *engram_buffer_text(const engram_buffer *buffer);

/* Leaves the buffer empty and usable. */
void engram_buffer_free(engram_buffer *buffer);

static inline engram_status engram_buffer_status(const engram_buffer *buffer, engram_error *err)
{
    return buffer->failed ? engram_fail_nomem(err) : ENGRAM_OK;
}

/* A newly allocated string, to be released with free(); NULL if out of memory. */
char *engram_format(const char *format, ...) ENGRAM_PRINTF(1, 2);

#endif
