#include "exchange/paper.h"

#include "base/json.h"
#include "exchange/fault.h"
#include "exchange/halves.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>

enum {
    VERSION_AT = 4,
    ARCHITECTURE_AT = 6,
    LAYERS_AT = 8,
    HEAD_AT = 10,
    NUMBERS_AT = 12,
    MAX_JSON = 1 << 20
};

static const uint8_t start[] = {'E', 'N', 'G', 'R', 1, 2};

/* The paper gives its magic as a number, which spells RGNE when written little-endian. */
bool engram_paper_recognise(const void *bytes, size_t n)
{
    return n >= 4 && (memcmp(bytes, start, 4) == 0 || memcmp(bytes, "RGNE", 4) == 0);
}

engram_status engram_paper_write(const engram_paper *paper, engram_buffer *out, engram_error *err)
{
    const uint16_t shape[] = {paper->architecture, paper->n_layers, paper->head_dim};
    char *json = json_dumps(paper->metadata, JSON_COMPACT);
    if (!json) return engram_fail_nomem(err);
    engram_buffer_put(out, start, sizeof start);
    engram_buffer_put(out, shape, sizeof shape);
    engram_halves_put(out, paper->fingerprint, 2 * (size_t)paper->head_dim);
    engram_buffer_puts(out, json);
    free(json);
    return engram_buffer_status(out, err);
}

static uint16_t u16_at(const uint8_t *file, size_t at, bool big_endian)
{
    return (uint16_t)(file[at + big_endian] | file[at + !big_endian] << 8);
}

/* No model has 256 layers, so the count's zero byte gives the order away. */
static bool is_big_endian(const uint8_t *file)
{
    return file[0] == 'E' && file[LAYERS_AT] == 0;
}

static engram_status read_header(const uint8_t *file, size_t n, engram_paper *out,
                                 engram_error *err)
{
    if (n < NUMBERS_AT) return engram_fail_cut(err, n, "the header");
    if (memcmp(file + VERSION_AT, start + VERSION_AT, 2) != 0)
        return engram_fail_at(err, ENGRAM_ERR_UNSUPPORTED, VERSION_AT,
                              "the paper's format, of version %u.%u; this Engram reads 1.2",
                              file[VERSION_AT], file[VERSION_AT + 1]);
    bool big = is_big_endian(file);
    out->architecture = u16_at(file, ARCHITECTURE_AT, big);
    out->n_layers = u16_at(file, LAYERS_AT, big);
    out->head_dim = u16_at(file, HEAD_AT, big);
    if (out->n_layers > 0 && out->head_dim > 0 && out->head_dim <= ENGRAM_PAPER_MAX_HEAD)
        return ENGRAM_OK;
    return engram_fail_at(err, ENGRAM_ERR_CORRUPT, LAYERS_AT,
                          "impossible shape: %u layers, and heads of %u", out->n_layers,
                          out->head_dim);
}

static engram_status read_json(const uint8_t *file, size_t at, size_t n, engram_paper *out,
                               engram_error *err)
{
    if (n - at > MAX_JSON)
        return engram_fail_at(err, ENGRAM_ERR_LIMIT, at,
                              "the metadata is larger than the limit of %d bytes", MAX_JSON);
    json_error_t syntax;
    json_t *json = engram_json_load((const char *)file + at, n - at, 0, &syntax);
    if (!json && errno == ENOMEM) return engram_fail_nomem(err);
    if (json_is_object(json)) {
        out->metadata = json;
        return ENGRAM_OK;
    }
    engram_status st = engram_fail_at(
        err, ENGRAM_ERR_CORRUPT, at + (json ? 0 : (size_t)syntax.position),
        "the metadata is cut or malformed: %s", json ? "not an object" : syntax.text);
    json_decref(json);
    return st;
}

engram_status engram_paper_parse(const void *bytes, size_t n, engram_paper *out, engram_error *err)
{
    *out = (engram_paper){0};
    engram_status st = read_header(bytes, n, out, err);
    if (st != ENGRAM_OK) return st;
    size_t at = NUMBERS_AT;
    for (size_t i = 0; i < 2 * (size_t)out->head_dim; i++, at += sizeof(engram_half)) {
        if (at + sizeof(engram_half) > n) return engram_fail_cut(err, n, "the fingerprint");
        out->fingerprint[i] = engram_half_to_float(u16_at(bytes, at, is_big_endian(bytes)));
        if (!isfinite(out->fingerprint[i]))
            return engram_fail_at(err, ENGRAM_ERR_CORRUPT, at, "a number is not finite");
    }
    return read_json(bytes, at, n, out, err);
}
