#include "exchange/prints_file.h"

#include "base/half.h"
#include "base/reader.h"
#include "base/utf8.h"
#include "exchange/fault.h"

#include <jansson.h>
#include <math.h>

#define FORMAT "engram-fingerprints"
#define VERSION "1"

enum { MAX_DIM = 65536 };

static const struct {
    const char *name, *dtype;
    size_t size;
    bool in_rows;
} tensors[ENGRAM_PRINTS_N_PARTS] = {
    {"fingerprints", "F16", 2, true},
    {"anchors", "F16", 2, true},
    {"passages", "U32", 4},
    {"ids", "U8", 1},
    {"titles", "U8", 1},
};

/* Of the contents, and not of the layout, which another writer of safetensors may change. */
static engram_digest checksum(const engram_prints_file *file)
{
    engram_digest sum = engram_digest_chain(&file->space, file->kind, strlen(file->kind));
    for (size_t i = 0; i < ENGRAM_PRINTS_N_PARTS; i++)
        sum = engram_digest_chain(&sum, file->parts[i].bytes, file->parts[i].size);
    return sum;
}

static json_t *describe(const engram_prints_file *file)
{
    engram_digest sum = checksum(file);
    engram_hex hex[] = {engram_digest_hex(&file->space), engram_digest_hex(&file->anchor_texts),
                        engram_digest_hex(&sum)};
    return json_pack("{ss ss ss ss ss ss ss}", "format", FORMAT, "version", VERSION, "model",
                     file->model, "kind", file->kind, "space", hex[0].text, "anchor_texts",
                     hex[1].text, "checksum", hex[2].text);
}

engram_status engram_prints_file_write(const engram_prints_file *file, engram_buffer *out,
                                       engram_error *err)
{
    engram_safetensor list[ENGRAM_PRINTS_N_PARTS];
    const void *contents[ENGRAM_PRINTS_N_PARTS];
    for (size_t i = 0; i < ENGRAM_PRINTS_N_PARTS; i++) {
        size_t size = file->parts[i].size, width = tensors[i].in_rows ? file->dim : 1;
        list[i] = (engram_safetensor){.name = tensors[i].name,
                                      .dtype = tensors[i].dtype,
                                      .n_dims = tensors[i].in_rows ? 2 : 1,
                                      .shape = {size / tensors[i].size / width, width},
                                      .size = size};
        contents[i] = file->parts[i].bytes;
    }
    return engram_safetensors_write(describe(file), list, contents, ENGRAM_PRINTS_N_PARTS, out,
                                    err);
}

static engram_status read_metadata(engram_prints_file *file, engram_digest *sum, engram_error *err)
{
    const char *format = engram_safetensors_metadata(&file->header, "format");
    const char *version = engram_safetensors_metadata(&file->header, "version");
    if (strcmp(format, FORMAT) != 0)
        return engram_fail(err, ENGRAM_ERR_INVALID,
                           "safetensors, but not of Engram's fingerprints");
    if (strcmp(version, VERSION) != 0)
        return engram_fail(err, ENGRAM_ERR_UNSUPPORTED,
                           "fingerprints of format version \"%s\"; this Engram reads " VERSION,
                           version);

    const char *const keys[] = {"space", "anchor_texts", "checksum"};
    engram_digest *digests[] = {&file->space, &file->anchor_texts, sum};
    for (size_t i = 0; i < ENGRAM_COUNT(keys); i++)
        if (!engram_digest_parse(engram_safetensors_metadata(&file->header, keys[i]), digests[i]))
            return engram_fail(err, ENGRAM_ERR_INVALID, "the metadata's %s is not a digest",
                               keys[i]);
    file->model = engram_safetensors_metadata(&file->header, "model");
    file->kind = engram_safetensors_metadata(&file->header, "kind");
    return ENGRAM_OK;
}

static engram_status find_part(engram_prints_file *file, const uint8_t *bytes, size_t part,
                               engram_error *err)
{
    const char *name = tensors[part].name;
    const engram_safetensor *t = engram_safetensors_find(&file->header, name);
    size_t n_dims = tensors[part].in_rows ? 2 : 1;
    if (!t || t->size == 0) return engram_fail(err, ENGRAM_ERR_INVALID, "it has no %s", name);
    if (strcmp(t->dtype, tensors[part].dtype) != 0 || t->n_dims != n_dims)
        return engram_fail(err, ENGRAM_ERR_INVALID, "%s: expected %s in %zu dimensions", name,
                           tensors[part].dtype, n_dims);
    if (part == ENGRAM_PRINTS_VECTORS) file->dim = t->shape[1];
    if (file->dim > MAX_DIM)
        return engram_fail(err, ENGRAM_ERR_LIMIT, "%s: wider than the limit of %d", name, MAX_DIM);
    if (n_dims == 2 && t->shape[1] != file->dim)
        return engram_fail(err, ENGRAM_ERR_INVALID, "%s: not as wide as the fingerprints", name);
    file->parts[part].bytes = bytes + t->offset;
    file->parts[part].size = t->size;
    return ENGRAM_OK;
}

static engram_reader reader_of(const engram_prints_file *file, size_t part)
{
    return (engram_reader){file->parts[part].bytes, file->parts[part].size};
}

static bool all_finite(engram_reader r)
{
    engram_half half = 0;
    while (r.left > 0 && isfinite(engram_half_to_float(half)))
        engram_read_bytes(&r, &half, sizeof half);
    return isfinite(engram_half_to_float(half));
}

static bool counts_agree(const engram_prints_file *file)
{
    engram_reader counts = reader_of(file, ENGRAM_PRINTS_COUNTS);
    engram_reader vectors = reader_of(file, ENGRAM_PRINTS_VECTORS);
    while (counts.left > 0) {
        uint32_t n = engram_read_u32(&counts);
        if (n == 0 || !engram_take(&vectors, n, file->dim * sizeof(engram_half))) return false;
    }
    return engram_reader_done(&vectors);
}

static bool has_strings(engram_reader r, size_t n, size_t shortest)
{
    for (size_t i = 0; i < n; i++) {
        size_t length = strnlen((const char *)r.next, r.left);
        const char *text = (const char *)engram_take(&r, length + 1, 1);
        if (!text || length < shortest || !engram_utf8_valid(text)) return false;
    }
    return engram_reader_done(&r);
}

/* NULL if there is none. */
static const char *find_fault(const engram_prints_file *file, size_t part)
{
    size_t n = file->parts[ENGRAM_PRINTS_COUNTS].size / sizeof(uint32_t);
    engram_reader r = reader_of(file, part);
    if (tensors[part].in_rows) return all_finite(r) ? NULL : "a number is not finite";
    if (part == ENGRAM_PRINTS_COUNTS)
        return counts_agree(file) ? NULL : "the counts do not fit the fingerprints";
    return has_strings(r, n, part == ENGRAM_PRINTS_IDS) ? NULL
                                                        : "expected one in UTF-8 for each document";
}

static uint64_t offset_of(const engram_prints_file *file, size_t part)
{
    return engram_safetensors_find(&file->header, tensors[part].name)->offset;
}

static engram_status read_header(engram_prints_file *file, const void *bytes, engram_digest *sum,
                                 engram_error *err)
{
    engram_status st = read_metadata(file, sum, err);
    for (size_t i = 0; st == ENGRAM_OK && i < ENGRAM_PRINTS_N_PARTS; i++)
        st = find_part(file, bytes, i, err);
    if (st != ENGRAM_OK) engram_error_at(err, ENGRAM_SAFETENSORS_PREFIX);
    return st;
}

engram_status engram_prints_file_parse(const void *bytes, size_t n, engram_prints_file *out,
                                       engram_error *err)
{
    *out = (engram_prints_file){0};
    engram_digest claimed;
    engram_status st = engram_safetensors_parse_shared(bytes, n, &out->header, err);
    if (st == ENGRAM_OK) st = read_header(out, bytes, &claimed, err);
    if (st != ENGRAM_OK) return st;

    static const size_t order[] = {ENGRAM_PRINTS_COUNTS, ENGRAM_PRINTS_IDS, ENGRAM_PRINTS_TITLES,
                                   ENGRAM_PRINTS_VECTORS, ENGRAM_PRINTS_ANCHORS};
    for (const size_t *part = order; part < order + ENGRAM_COUNT(order); part++) {
        const char *fault = find_fault(out, *part);
        if (fault)
            return engram_fail_at(err, ENGRAM_ERR_INVALID, offset_of(out, *part), "%s: %s",
                                  tensors[*part].name, fault);
    }
    engram_digest sum = checksum(out);
    if (engram_digest_equal(&sum, &claimed)) return ENGRAM_OK;
    return engram_fail_at(err, ENGRAM_ERR_CORRUPT, ENGRAM_SAFETENSORS_PREFIX,
                          "damaged, here or further on: wrong checksum");
}

void engram_prints_file_free(engram_prints_file *file)
{
    engram_safetensors_free(&file->header);
    *file = (engram_prints_file){0};
}
