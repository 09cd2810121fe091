#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool reserve(engram_buffer *buffer, size_t n)
{
    if (n > SIZE_MAX / 4 || buffer->size > SIZE_MAX / 4) return false;
    size_t needed = buffer->size + n + 1;
    if (needed <= buffer->capacity) return true;

    size_t capacity = buffer->capacity + buffer->capacity / 2 + 64;
    if (capacity < needed) capacity = needed;
    void *data = realloc(buffer->data, capacity);
    if (!data) return false;
    buffer->data = data;
    buffer->capacity = capacity;
    return true;
}

void *engram_buffer_extend(engram_buffer *buffer, size_t n)
{
    if (buffer->failed || !reserve(buffer, n)) {
        buffer->failed = true;
        return NULL;
    }
    char *added = (char *)buffer->data + buffer->size;
    added[n] = '\0';
    buffer->size += n;
    return added;
}

void engram_buffer_put(engram_buffer *buffer, const void *bytes, size_t n)
{
    void *added = engram_buffer_extend(buffer, n);
    if (added && n > 0) memcpy(added, bytes, n);
}

void engram_buffer_puts(engram_buffer *buffer, const char *text)
{
    engram_buffer_put(buffer, text, strlen(text));
}

ENGRAM_PRINTF(2, 0)
static void put_formatted(engram_buffer *buffer, const char *format, va_list args)
{
    va_list again;
    va_copy(again, args);
    int n = vsnprintf(NULL, 0, format, again);
    va_end(again);
    if (n < 0) buffer->failed = true;
    char *added = engram_buffer_extend(buffer, (size_t)n);
    if (added) vsnprintf(added, (size_t)n + 1, format, args);
}

void engram_buffer_printf(engram_buffer *buffer, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    put_formatted(buffer, format, args);
    va_end(args);
}

char *engram_format(const char *format, ...)
{
    engram_buffer text = {0};
    va_list args;
    va_start(args, format);
    put_formatted(&text, format, args);
    va_end(args);
    return text.data;
}

void engram_buffer_put_u32(engram_buffer *buffer, uint32_t value)
{
    uint8_t bytes[4];
    for (size_t i = 0; i < sizeof bytes; i++) bytes[i] = (uint8_t)(value >> 8 * i);
    engram_buffer_put(buffer, bytes, sizeof bytes);
}

void engram_buffer_put_u64(engram_buffer *buffer, uint64_t value)
{
    engram_buffer_put_u32(buffer, (uint32_t)value);
    engram_buffer_put_u32(buffer, (uint32_t)(value >> 32));
}

void engram_buffer_put_f32(engram_buffer *buffer, float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    engram_buffer_put_u32(buffer, bits);
}

void engram_buffer_truncate(engram_buffer *buffer, size_t size)
{
    if (size >= buffer->size) return;
    buffer->size = size;
    ((char *)buffer->data)[size] = '\0';
}

const char *engram_buffer_text(const engram_buffer *buffer)
{
    return buffer->data ? buffer->data : "";
}

void engram_buffer_free(engram_buffer *buffer)
{
    free(buffer->data);
    *buffer = (engram_buffer){0};
}
