#include "sketch/vector.h"

#include "base/number.h"

#include <math.h>

static const engram_kind vector_kind = {{'E', 'R', 'O', 'W'}, 1, "a passage's vector"};

enum { LANES = 8 }; /* partial sums, so that a dot product vectorises */

static engram_digest key_of(const engram_vector_space *space, const engram_digest *passage)
{
    return engram_digest_chain(&space->name, passage->bytes, sizeof passage->bytes);
}

engram_status engram_vector_encode(const engram_vector_space *space, const engram_digest *passage,
                                   const float *vector, engram_buffer *out, engram_error *err)
{
    float largest = 0;
    for (size_t i = 0; i < space->dim; i++)
        largest = isfinite(vector[i]) ? fmaxf(largest, fabsf(vector[i])) : INFINITY;
    float step = isnormal(largest / INT8_MAX) ? largest / INT8_MAX : 0;

    engram_digest key = key_of(space, passage);
    engram_seal_start(out, &vector_kind, &key);
    engram_buffer_put_u32(out, (uint32_t)space->dim);
    engram_buffer_put_f32(out, step);
    int8_t *codes = engram_buffer_extend(out, space->dim);
    for (size_t i = 0; codes && i < space->dim; i++)
        codes[i] = (int8_t)(step > 0 ? engram_round(vector[i] / step) : 0);
    return engram_seal_finish(out, err);
}

engram_status engram_vector_decode(const engram_vector_space *space, const engram_digest *passage,
                                   const void *bytes, size_t size, float *vector, engram_error *err)
{
    engram_digest key = key_of(space, passage);
    engram_reader r;
    engram_status st = engram_seal_open(bytes, size, &vector_kind, &key, &r, err);
    if (st != ENGRAM_OK) return st;

    size_t dim = engram_read_u32(&r);
    float step = engram_read_f32(&r);
    const int8_t *codes = (const int8_t *)engram_take(&r, dim, 1);
    if (!engram_reader_done(&r) || dim != space->dim || !isfinite(step * INT8_MIN))
        return engram_fail_malformed(err, &vector_kind);
    for (size_t i = 0; i < dim; i++) vector[i] = step * (float)codes[i];
    return ENGRAM_OK;
}

void engram_vector_normalise(float *vector, size_t dim)
{
    float length = sqrtf(engram_vector_dot(vector, vector, dim));
    for (size_t i = 0; i < dim; i++) vector[i] = isnormal(length) ? vector[i] / length : 0;
}

float engram_vector_dot(const float *a, const float *b, size_t dim)
{
    float sums[LANES] = {0}, sum = 0;
    size_t i = 0;
    for (; i + LANES <= dim; i += LANES)
        for (size_t lane = 0; lane < LANES; lane++) sums[lane] += a[i + lane] * b[i + lane];
    for (; i < dim; i++) sum += a[i] * b[i];
    for (size_t lane = 0; lane < LANES; lane++) sum += sums[lane];
    return sum;
}
