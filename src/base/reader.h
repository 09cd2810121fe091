/* Decoding little-endian records from untrusted bytes.
 *
 * Failure sticks: read several fields, then check `failed` before trusting any of them. */
#ifndef ENGRAM_BASE_READER_H
#define ENGRAM_BASE_READER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Arrays of f16 pass between llama.cpp, the kernels and the disk without being swapped. */
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "Engram needs a little-endian CPU");

typedef struct {
    const uint8_t *next;
    size_t left;
    bool failed;
} engram_reader;

/* Borrows `count` items of `size` bytes; NULL if they overrun. */
static inline const uint8_t *engram_take(engram_reader *r, uint64_t count, uint64_t size)
{
    uint64_t n = 0;
    if (r->failed || __builtin_mul_overflow(count, size, &n) || n > r->left) {
        r->failed = true;
        return NULL;
    }
    const uint8_t *taken = r->next;
    if (n > 0) r->next += n;
    r->left -= (size_t)n;
    return taken;
}

/* Copies the next n bytes, or zeros if they overrun. */
static inline void engram_read_bytes(engram_reader *r, void *out, size_t n)
{
    const uint8_t *bytes = engram_take(r, 1, n);
    if (bytes)
        memcpy(out, bytes, n);
    else
        memset(out, 0, n);
}

static inline uint32_t engram_read_u32(engram_reader *r)
{
    uint32_t value;
    engram_read_bytes(r, &value, sizeof value);
    return value;
}

/* A u32 that must be less than `bound`. */
static inline size_t engram_read_below(engram_reader *r, size_t bound)
{
    size_t value = engram_read_u32(r);
    if (value >= bound) r->failed = true;
    return r->failed ? 0 : value;
}

static inline uint64_t engram_read_u64(engram_reader *r)
{
    uint64_t value;
    engram_read_bytes(r, &value, sizeof value);
    return value;
}

static inline float engram_read_f32(engram_reader *r)
{
    float value;
    engram_read_bytes(r, &value, sizeof value);
    return value;
}

/* Fails the reader unless the next field has this value. */
static inline void engram_expect_u32(engram_reader *r, uint64_t value)
{
    if (engram_read_u32(r) != value) r->failed = true;
}

/* Whether everything was read, and nothing more. */
static inline bool engram_reader_done(const engram_reader *r)
{
    return !r->failed && r->left == 0;
}

#endif
