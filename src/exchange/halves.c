#include "exchange/halves.h"

#include "exchange/fault.h"

#include <math.h>

void engram_halves_read(const void *bytes, float *out, size_t n)
{
    for (size_t i = 0; i < n; i++) out[i] = engram_half_at(bytes, i * sizeof(engram_half));
}

void engram_halves_put(engram_buffer *out, const float *numbers, size_t n)
{
    for (size_t i = 0; i < n; i++) {
        float number = fminf(fmaxf(numbers[i], -ENGRAM_HALF_MAX), ENGRAM_HALF_MAX);
        engram_buffer_put(out, &(engram_half){engram_half_from_float(number)}, sizeof(engram_half));
    }
}

engram_status engram_halves_check(const void *file, size_t offset, size_t n, engram_error *err)
{
    for (size_t at = offset; at < offset + n * sizeof(engram_half); at += sizeof(engram_half))
        if (!isfinite(engram_half_at(file, at)))
            return engram_fail_at(err, ENGRAM_ERR_CORRUPT, at, "a number is not finite");
    return ENGRAM_OK;
}
