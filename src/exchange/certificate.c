#include "exchange/certificate.h"

#include "base/seal.h"
#include "base/utf8.h"
#include "exchange/fault.h"
#include "exchange/halves.h"

#include <math.h>

static const engram_kind kind = {{'E', 'C', 'R', 'T'}, 1, "damaged"};

enum { VERSION_AT = 4, CHECKSUM_AT = 8, DIM_AT = 48, NUMBERS_AT = 52, N_STRINGS = 5 };

#define MAX_STEP 0x1p32F

bool engram_certificate_recognise(const void *bytes, size_t n)
{
    return n >= sizeof kind.magic && memcmp(bytes, kind.magic, sizeof kind.magic) == 0;
}

static size_t numbers_size(const engram_certificate *c)
{
    return c->int8 ? sizeof(float) + c->dim : c->dim * sizeof(engram_half);
}

size_t engram_certificate_size(const engram_certificate *c)
{
    return NUMBERS_AT + numbers_size(c) + strlen(c->id) + strlen(c->title) + strlen(c->metadata) +
           strlen(c->model) + strlen(c->kind) + N_STRINGS;
}

static void put_int8(engram_buffer *out, const float *numbers, size_t n)
{
    float step = 0;
    for (size_t i = 0; i < n; i++) step = fmaxf(step, fabsf(numbers[i]) / INT8_MAX);
    engram_buffer_put_f32(out, step);
    for (size_t i = 0; i < n; i++)
        engram_buffer_put(out, &(int8_t){(int8_t)(isnormal(step) ? lrintf(numbers[i] / step) : 0)},
                          1);
}

engram_status engram_certificate_write(const engram_certificate *c, engram_buffer *out,
                                       engram_error *err)
{
    const char *const strings[N_STRINGS] = {c->id, c->title, c->metadata, c->model, c->kind};
    const uint16_t shape[] = {(uint16_t)c->dim, c->int8 ? 8 : 16};
    engram_seal_start(out, &kind, &c->space);
    engram_buffer_put(out, shape, sizeof shape);
    (c->int8 ? put_int8 : engram_halves_put)(out, c->fingerprint, c->dim);
    for (size_t i = 0; i < N_STRINGS; i++)
        engram_buffer_put(out, strings[i], strlen(strings[i]) + 1);
    return engram_seal_finish(out, err);
}

static engram_status read_header(engram_reader *r, engram_certificate *c, engram_error *err)
{
    size_t n = r->left;
    uint16_t shape[2];
    engram_take(r, 1, sizeof kind.magic);
    uint32_t version = engram_read_u32(r);
    if (!r->failed && version != kind.version)
        return engram_fail_at(err, ENGRAM_ERR_UNSUPPORTED, VERSION_AT,
                              "a certificate of version %u; this Engram reads %u", version,
                              kind.version);
    if (n > ENGRAM_CERTIFICATE_MAX)
        return engram_fail_at(err, ENGRAM_ERR_LIMIT, ENGRAM_CERTIFICATE_MAX,
                              "larger than a certificate's limit of %d bytes",
                              ENGRAM_CERTIFICATE_MAX);
    engram_read_u64(r);
    engram_read_bytes(r, &c->space, sizeof c->space);
    engram_read_bytes(r, shape, sizeof shape);
    if (r->failed) return engram_fail_cut(err, n, "the header");
    c->dim = shape[0];
    c->int8 = shape[1] == 8;
    if (c->dim > 0 && c->dim < ENGRAM_CERTIFICATE_MAX && (c->int8 || shape[1] == 16))
        return ENGRAM_OK;
    return engram_fail_at(err, ENGRAM_ERR_CORRUPT, DIM_AT,
                          "impossible shape: %u numbers of %u bits", shape[0], shape[1]);
}

static engram_status read_numbers(const uint8_t *file, engram_certificate *c, engram_error *err)
{
    if (!c->int8) {
        engram_halves_read(file + NUMBERS_AT, c->fingerprint, c->dim);
        return engram_halves_check(file, NUMBERS_AT, c->dim, err);
    }
    engram_reader r = {file + NUMBERS_AT, numbers_size(c)};
    float step = engram_read_f32(&r);
    if (!(step >= 0 && step <= MAX_STEP))
        return engram_fail_at(err, ENGRAM_ERR_CORRUPT, NUMBERS_AT, "impossible step");
    for (size_t i = 0; i < c->dim; i++) c->fingerprint[i] = step * (float)(int8_t)r.next[i];
    return ENGRAM_OK;
}

static engram_status read_strings(engram_reader *r, size_t n, engram_certificate *c,
                                  engram_error *err)
{
    const char **strings[N_STRINGS] = {&c->id, &c->title, &c->metadata, &c->model, &c->kind};
    for (size_t i = 0; i < N_STRINGS; i++) {
        size_t at = n - r->left, length = strnlen((const char *)r->next, r->left);
        const char *text = (const char *)engram_take(r, 1, length + 1);
        if (!text) return engram_fail_cut(err, n, "the names");
        if (!engram_utf8_valid(text) || (i == 0 && length == 0))
            return engram_fail_at(err, ENGRAM_ERR_CORRUPT, at, "a name is missing, or not UTF-8");
        *strings[i] = text;
    }
    if (r->left == 0) return ENGRAM_OK;
    return engram_fail_at(err, ENGRAM_ERR_CORRUPT, n - r->left, "more follows the certificate");
}

engram_status engram_certificate_parse(const void *bytes, size_t n, engram_certificate *out,
                                       engram_error *err)
{
    *out = (engram_certificate){0};
    engram_reader r = {bytes, n};
    engram_status st = read_header(&r, out, err);
    if (st == ENGRAM_OK && !engram_take(&r, 1, numbers_size(out)))
        st = engram_fail_cut(err, n, "the fingerprint");
    if (st == ENGRAM_OK) st = read_numbers(bytes, out, err);
    if (st == ENGRAM_OK) st = read_strings(&r, n, out, err);
    if (st != ENGRAM_OK) return st;
    st = engram_seal_open(bytes, n, &kind, &out->space, &r, err);
    if (st != ENGRAM_OK) engram_error_at(err, CHECKSUM_AT);
    return st;
}
