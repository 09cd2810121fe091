#include "sketch/vector.h"

#include "base/number.h"

#include <math.h>

static const engram_kind vector_kind = {{'E', 'R', 'O', 'W'}, 1, "a passage's vector"};

#define LARGEST 0x1p40F /* so that no sum of squares overflows */

static engram_digest key_of(const engram_vector_space *space, const engram_digest *passage)
{
    return engram_digest_chain(&space->name, passage->bytes, sizeof passage->bytes);
}

static float step_of(const float *vector, size_t dim)
{
    float largest = 0;
    for (size_t i = 0; i < dim; i++)
        largest = isfinite(vector[i]) ? fmaxf(largest, fabsf(vector[i])) : INFINITY;
    return isnormal(largest / INT8_MAX) && largest <= LARGEST ? largest / INT8_MAX : 0;
}

static float code_of(float number, float step)
{
    return step > 0 ? engram_round(number / step) : 0;
}

void engram_vector_put(engram_buffer *out, const float *vector, size_t dim)
{
    float step = step_of(vector, dim);
    engram_buffer_put_f32(out, step);
    int8_t *codes = engram_buffer_extend(out, dim);
    for (size_t i = 0; codes && i < dim; i++) codes[i] = (int8_t)code_of(vector[i], step);
}

void engram_vector_read(engram_reader *r, float *vector, size_t dim)
{
    float step = engram_read_f32(r);
    r->failed |= !(step >= 0 && step <= LARGEST / INT8_MAX);
    const int8_t *codes = (const int8_t *)engram_take(r, dim, 1);
    for (size_t i = 0; codes && i < dim; i++) vector[i] = step * (float)codes[i];
}

void engram_vector_round(float *vector, size_t dim)
{
    float step = step_of(vector, dim);
    for (size_t i = 0; i < dim; i++) vector[i] = step * code_of(vector[i], step);
}

engram_status engram_vector_encode(const engram_vector_space *space, const engram_digest *passage,
                                   const float *vector, engram_buffer *out, engram_error *err)
{
    engram_digest key = key_of(space, passage);
    engram_seal_start(out, &vector_kind, &key);
    engram_buffer_put_u32(out, (uint32_t)space->dim);
    engram_vector_put(out, vector, space->dim);
    return engram_seal_finish(out, err);
}

engram_status engram_vector_decode(const engram_vector_space *space, const engram_digest *passage,
                                   const void *bytes, size_t size, float *vector, engram_error *err)
{
    engram_digest key = key_of(space, passage);
    engram_reader r;
    engram_status st = engram_seal_open(bytes, size, &vector_kind, &key, &r, err);
    if (st != ENGRAM_OK) return st;
    engram_expect_u32(&r, space->dim);
    engram_vector_read(&r, vector, space->dim);
    return engram_reader_done(&r) ? ENGRAM_OK : engram_fail_malformed(err, &vector_kind);
}

void engram_vector_unseal(const void *bytes, size_t size, engram_buffer *out)
{
    engram_reader r;
    if (engram_seal_open(bytes, size, &vector_kind, NULL, &r, NULL) != ENGRAM_OK) return;
    size_t dim = engram_read_below(&r, size), before = out->size;
    float *vector = engram_buffer_extend(out, dim * sizeof *vector);
    if (vector) engram_vector_read(&r, vector, dim);
    if (!engram_reader_done(&r)) engram_buffer_truncate(out, before);
}
