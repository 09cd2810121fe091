#include "store/postgres/wire.h"

#include "base/half.h"
#include "base/reader.h"

enum { NUMERIC_BASE = 10000, NUMERIC_NEGATIVE = 0x4000 };

static uint64_t read_unsigned(engram_reader *r, size_t size)
{
    const uint8_t *bytes = engram_take(r, 1, size);
    uint64_t value = 0;
    for (size_t i = 0; bytes && i < size; i++) value = value << 8 | bytes[i];
    return value;
}

static void put_unsigned(engram_buffer *out, uint64_t value, size_t size)
{
    uint8_t *bytes = engram_buffer_extend(out, size);
    for (size_t i = size; bytes && i-- > 0; value >>= 8) bytes[i] = (uint8_t)value;
}

/* Its first digit counts NUMERIC_BASE to the power of `weight`, and trailing zeros are left out. */
static int64_t read_numeric(engram_reader *r)
{
    int n_digits = (uint16_t)read_unsigned(r, 2), weight = (int16_t)read_unsigned(r, 2);
    bool negative = read_unsigned(r, 2) == NUMERIC_NEGATIVE;
    read_unsigned(r, 2); /* how many decimals to show */
    int64_t value = 0;
    for (int i = 0; i <= weight && value < INT64_MAX; i++) {
        int64_t digit = i < n_digits ? (int64_t)read_unsigned(r, 2) : 0;
        if (__builtin_mul_overflow(value, NUMERIC_BASE, &value) ||
            __builtin_add_overflow(value, digit, &value))
            value = INT64_MAX;
    }
    return negative ? -value : value;
}

static int64_t read_integer(engram_reader *r, pg_type type)
{
    switch (type) {
    case PG_BOOL: return (int64_t)read_unsigned(r, 1);
    case PG_INT2: return (int16_t)read_unsigned(r, 2);
    case PG_INT4: return (int32_t)read_unsigned(r, 4);
    case PG_INT8: return (int64_t)read_unsigned(r, 8);
    case PG_NUMERIC: return read_numeric(r);
    default: return 0;
    }
}

int64_t engram_wire_integer(pg_type type, const void *bytes, size_t size)
{
    engram_reader r = {bytes, size};
    int64_t value = read_integer(&r, type);
    return r.failed ? 0 : value;
}

static float read_real(engram_reader *r)
{
    return engram_float_from_bits((uint32_t)read_unsigned(r, sizeof(float)));
}

float engram_wire_real(const void *bytes, size_t size)
{
    return size == sizeof(float) ? read_real(&(engram_reader){bytes, size}) : 0;
}

void engram_wire_start_array(engram_buffer *out, pg_type type, size_t n)
{
    const uint64_t n_dimensions = 1, has_nulls = 0, first_index = 1;
    const uint64_t header[] = {n_dimensions, has_nulls, type, n, first_index};
    for (size_t i = 0; i < ENGRAM_COUNT(header); i++) put_unsigned(out, header[i], 4);
}

void engram_wire_put_element(engram_buffer *out, pg_type type, int64_t value)
{
    size_t size = type == PG_INT8 ? 8 : 4;
    put_unsigned(out, size, 4);
    put_unsigned(out, (uint64_t)value, size);
}

void engram_wire_put_vector(engram_buffer *out, const float *vector, size_t dim)
{
    put_unsigned(out, dim, 2);
    put_unsigned(out, 0, 2);
    for (size_t i = 0; i < dim; i++) put_unsigned(out, engram_float_bits(vector[i]), sizeof(float));
}

bool engram_wire_vector(const void *bytes, size_t size, float *vector, size_t dim)
{
    engram_reader r = {bytes, size};
    if (read_unsigned(&r, 2) != dim || read_unsigned(&r, 2) != 0) return false;
    for (size_t i = 0; i < dim; i++) vector[i] = read_real(&r);
    return engram_reader_done(&r);
}
