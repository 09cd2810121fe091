#include "exchange/kv_tensors.h"

#include "exchange/fault.h"
#include "exchange/halves.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_LAYERS = 256, MAX_HEAD_DIM = 1024 };

/* The last three are quantised and then widened again, so they are no smaller. */
static const struct {
    const char *name, *first, *later; /* the types of layer 0, and of the others */
    bool cumulative;
} compressions[] = {
    {"fp16", "F16", "F16"},   {"int8", "I8", "I8"},     {"layer_delta", "F16", "I8", true},
    {"q8_0", "BF16", "BF16"}, {"q4_0", "BF16", "BF16"}, {"polarquant_3bit", "BF16", "BF16"},
};

/* The keys, or the values. */
typedef struct {
    const engram_safetensor *numbers[MAX_LAYERS], *scales[MAX_LAYERS];
    bool cumulative;
} side;

bool engram_kv_tensors_recognise(const void *bytes, size_t n)
{
    return engram_safetensors_mentions(bytes, n, "\"engram_version\"");
}

static engram_status read_shape(engram_kv_tensors *file, engram_error *err)
{
    const struct {
        const char *key;
        size_t *out, limit;
    } fields[] = {{"n_layers", &file->n_layers, MAX_LAYERS},
                  {"n_kv_heads", &file->n_heads, UINT16_MAX},
                  {"context_len", &file->n_tokens, UINT32_MAX},
                  {"head_dim", &file->head_dim, MAX_HEAD_DIM}};
    for (size_t i = 0; i < ENGRAM_COUNT(fields); i++) {
        char *end = NULL;
        *fields[i].out =
            strtoul(engram_safetensors_metadata(&file->header, fields[i].key), &end, 10);
        if (*end != '\0' || *fields[i].out == 0 || *fields[i].out > fields[i].limit)
            return engram_fail_at(err, ENGRAM_ERR_INVALID, ENGRAM_SAFETENSORS_PREFIX,
                                  "%s is not a number from 1 to %zu", fields[i].key,
                                  fields[i].limit);
    }
    return ENGRAM_OK;
}

static engram_status find_tensor(const engram_kv_tensors *file, const char *name, const char *dtype,
                                 size_t n_dims, const engram_safetensor **out, engram_error *err)
{
    const uint64_t shape[] = {file->n_heads, file->n_tokens, file->head_dim};
    const engram_safetensor *t = *out = engram_safetensors_find(&file->header, name);
    if (!t)
        return engram_fail_at(err, ENGRAM_ERR_INVALID, ENGRAM_SAFETENSORS_PREFIX, "it has no %s",
                              name);
    if (strcmp(t->dtype, dtype) == 0 && t->n_dims == n_dims &&
        memcmp(t->shape, shape, n_dims * sizeof *shape) == 0)
        return ENGRAM_OK;
    return engram_fail_at(err, ENGRAM_ERR_INVALID, t->offset,
                          "%s: expected %s, in the shape that the metadata gives", name, dtype);
}

static engram_status find_side(const engram_kv_tensors *file, const char *noun, side *out,
                               engram_error *err)
{
    const char *compression = engram_safetensors_metadata(&file->header, "compression");
    size_t c = 0;
    while (c < ENGRAM_COUNT(compressions) && strcmp(compressions[c].name, compression) != 0) c++;
    if (c == ENGRAM_COUNT(compressions))
        return engram_fail_at(err, ENGRAM_ERR_UNSUPPORTED, ENGRAM_SAFETENSORS_PREFIX,
                              "unknown compression \"%s\"", compression);
    *out = (side){.cumulative = compressions[c].cumulative};
    engram_status st = ENGRAM_OK;
    for (size_t layer = 0; st == ENGRAM_OK && layer < file->n_layers; layer++) {
        const char *dtype = layer == 0 ? compressions[c].first : compressions[c].later;
        char name[64];
        snprintf(name, sizeof name, "layer_%zu_%s", layer, noun);
        st = find_tensor(file, name, dtype, 3, &out->numbers[layer], err);
        snprintf(name, sizeof name, "layer_%zu_%s_scale", layer, noun);
        if (st == ENGRAM_OK && *dtype == 'I')
            st = find_tensor(file, name, "F16", 2, &out->scales[layer], err);
    }
    return st;
}

static float number_at(const uint8_t *bytes, const engram_safetensor *t, size_t i)
{
    const uint8_t *numbers = bytes + t->offset;
    if (*t->dtype == 'I') return (float)(int8_t)numbers[i];
    if (*t->dtype == 'F') return engram_half_at(numbers, 2 * i);
    return engram_float_from_bits((uint32_t)(numbers[2 * i] | numbers[2 * i + 1] << 8) << 16);
}

/* One head of one token, down all the layers, so that differences can be summed in little room. */
static engram_status add_squares(const engram_kv_tensors *file, const uint8_t *bytes, const side *s,
                                 size_t row, double *sum, engram_error *err)
{
    float numbers[MAX_HEAD_DIM];
    size_t dim = file->head_dim;
    for (size_t layer = 0; layer < file->n_layers; layer++) {
        const engram_safetensor *t = s->numbers[layer];
        float scale = s->scales[layer] ? number_at(bytes, s->scales[layer], row) : 1;
        if (layer == 0 || !s->cumulative) memset(numbers, 0, dim * sizeof *numbers);
        for (size_t i = 0; i < dim; i++) {
            numbers[i] += scale * number_at(bytes, t, row * dim + i);
            *sum += (double)numbers[i] * numbers[i];
        }
        if (!isfinite(*sum))
            return engram_fail_at(err, ENGRAM_ERR_CORRUPT,
                                  t->offset + row * (t->size / file->n_heads / file->n_tokens),
                                  "%s: a number is not finite", t->name);
    }
    return ENGRAM_OK;
}

static engram_status measure(engram_kv_tensors *file, const uint8_t *bytes, size_t which,
                             engram_error *err)
{
    side s;
    double sum = 0;
    size_t n_rows = file->n_heads * file->n_tokens;
    engram_status st = find_side(file, which == 0 ? "keys" : "values", &s, err);
    for (size_t row = 0; st == ENGRAM_OK && row < n_rows; row++)
        st = add_squares(file, bytes, &s, row, &sum, err);
    file->rms[which] = sqrt(sum / (double)n_rows / (double)(file->n_layers * file->head_dim));
    return st;
}

engram_status engram_kv_tensors_parse(const void *bytes, size_t n, engram_kv_tensors *out,
                                      engram_error *err)
{
    *out = (engram_kv_tensors){0};
    engram_status st = engram_safetensors_parse_shared(bytes, n, &out->header, err);
    if (st != ENGRAM_OK) return st;
    const char *version = engram_safetensors_metadata(&out->header, "engram_version");
    if (strncmp(version, "0.1.", 4) != 0)
        return engram_fail_at(err, ENGRAM_ERR_UNSUPPORTED, ENGRAM_SAFETENSORS_PREFIX,
                              "engram-kv's KV of version \"%s\"; this Engram reads 0.1", version);
    st = read_shape(out, err);
    for (size_t which = 0; st == ENGRAM_OK && which < 2; which++)
        st = measure(out, bytes, which, err);
    return st;
}
