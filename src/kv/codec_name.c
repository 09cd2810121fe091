#include "kv/codec_name.h"

#include <stdio.h>

static const char *const names[] = {"f16", "int8", "auto", "cold"}; /* by method */

static bool is_bits(char c)
{
    return c >= '0' + ENGRAM_MIN_BITS && c <= '0' + ENGRAM_MAX_BITS;
}

static bool parse_bits(const char *s, engram_codec_wish *out)
{
    if (!is_bits(s[0]) || s[1] != ',' || !is_bits(s[2])) return false;
    *out = (engram_codec_wish){ENGRAM_CODEC_HADAMARD, (size_t)(s[0] - '0'), (size_t)(s[2] - '0'),
                               strcmp(s + 3, ",plain") == 0};
    return out->plain || s[3] == '\0';
}

engram_status engram_codec_parse(const char *name, engram_codec_wish *out, engram_error *err)
{
    static const char prefix[] = "hadamard:";
    for (size_t i = 0; i < ENGRAM_COUNT(names); i++) {
        *out = (engram_codec_wish){(engram_method)i};
        if (strcmp(name, names[i]) == 0) return ENGRAM_OK;
    }
    if (strncmp(name, prefix, strlen(prefix)) == 0 && parse_bits(name + strlen(prefix), out))
        return ENGRAM_OK;
    return engram_fail(err, ENGRAM_ERR_INVALID,
                       "a codec is auto, f16, int8, cold, or hadamard:K,V with %d to %d bits for "
                       "keys and for values, not '%s'",
                       ENGRAM_MIN_BITS, ENGRAM_MAX_BITS, name);
}

void engram_codec_describe(const engram_codebook *book, char out[ENGRAM_MAX_CODEC_NAME])
{
    double bits[2] = {0}, dims[2] = {0};
    for (size_t h = 0; book->bits && h < book->heads.n; h++) {
        const engram_head *head = &book->heads.all[h];
        bits[head->of_keys] += (double)(book->bits[h] * head->dim);
        dims[head->of_keys] += (double)head->dim;
    }
    if (!book->bits)
        snprintf(out, ENGRAM_MAX_CODEC_NAME, "%s", names[book->method]);
    else if (dims[false] == 0)
        snprintf(out, ENGRAM_MAX_CODEC_NAME, "hadamard, %.1f bits", bits[true] / dims[true]);
    else
        snprintf(out, ENGRAM_MAX_CODEC_NAME, "hadamard, keys %.1f bits and values %.1f",
                 bits[true] / dims[true], bits[false] / dims[false]);
}
