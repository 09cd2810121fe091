#include "exchange/safetensors.h"

#include "base/json.h"
#include "base/number.h"
#include "base/reader.h"
#include "exchange/fault.h"

#include <jansson.h>
#include <stdlib.h>

enum {
    MAX_JSON_BYTES = 100000000, /* the format's own limit */
    MAX_SHARED_JSON_BYTES = 4 << 20
};

/* 0 for a type that is unknown. */
static uint64_t element_size(const char *dtype)
{
    static const struct {
        const char *name;
        uint64_t size;
    } dtypes[] = {
        {"BOOL", 1}, {"U8", 1},  {"I8", 1},  {"F8_E4M3", 1}, {"F8_E5M2", 1},
        {"U16", 2},  {"I16", 2}, {"F16", 2}, {"BF16", 2},    {"U32", 4},
        {"I32", 4},  {"F32", 4}, {"U64", 8}, {"I64", 8},     {"F64", 8},
    };
    for (size_t i = 0; i < ENGRAM_COUNT(dtypes); i++)
        if (strcmp(dtype, dtypes[i].name) == 0) return dtypes[i].size;
    return 0;
}

/* Fills in the shape, and the size that it implies. */
static bool read_shape(const json_t *shape, engram_safetensor *t)
{
    t->n_dims = json_array_size(shape);
    t->size = element_size(t->dtype);
    if (!json_is_array(shape) || t->n_dims > ENGRAM_SAFETENSORS_MAX_DIMS) return false;
    for (size_t i = 0; i < t->n_dims; i++) {
        const json_t *extent = json_array_get(shape, i);
        if (!json_is_integer(extent) || json_integer_value(extent) < 0) return false;
        t->shape[i] = (uint64_t)json_integer_value(extent);
        if (__builtin_mul_overflow(t->size, t->shape[i], &t->size)) return false;
    }
    return true;
}

static engram_status read_tensor(json_t *entry, size_t header_size, engram_safetensor *t,
                                 engram_error *err)
{
    json_t *shape = NULL;
    json_int_t begin = 0, end = 0;
    json_error_t error;
    if (json_unpack_ex(entry, &error, 0, "{s:s, s:o, s:[II!]}", "dtype", &t->dtype, "shape", &shape,
                       "data_offsets", &begin, &end) != 0) {
        if (engram_json_ran_out(&error)) return engram_fail_nomem(err);
        return engram_fail(err, ENGRAM_ERR_INVALID, "%s: expected dtype, shape and data_offsets",
                           t->name);
    }
    if (element_size(t->dtype) == 0)
        return engram_fail(err, ENGRAM_ERR_UNSUPPORTED, "%s: unknown type %s", t->name, t->dtype);
    if (!read_shape(shape, t))
        return engram_fail(err, ENGRAM_ERR_INVALID, "%s: impossible shape", t->name);
    if (begin < 0 || end < begin || (uint64_t)(end - begin) != t->size)
        return engram_fail(err, ENGRAM_ERR_INVALID, "%s: its offsets do not fit its shape",
                           t->name);
    t->offset = header_size + (uint64_t)begin;
    return ENGRAM_OK;
}

static int by_name(const void *a, const void *b)
{
    const engram_safetensor *x = a, *y = b;
    return strcmp(x->name, y->name);
}

/* An empty tensor goes before the one that shares its offset. */
static int by_place(const void *a, const void *b)
{
    const engram_safetensor *x = a, *y = b;
    if (x->offset != y->offset) return x->offset < y->offset ? -1 : 1;
    return (x->size > y->size) - (x->size < y->size);
}

static engram_status check_layout(engram_safetensors *file, uint64_t offset, uint64_t file_size,
                                  engram_error *err)
{
    qsort(file->tensors, file->n_tensors, sizeof *file->tensors, by_place);
    for (size_t i = 0; i < file->n_tensors; i++) {
        const engram_safetensor *t = &file->tensors[i];
        if (t->offset != offset)
            return engram_fail_at(err, ENGRAM_ERR_INVALID, offset,
                                  "%s: a gap or an overlap before it", t->name);
        offset += t->size;
    }
    if (offset == file_size) return ENGRAM_OK;
    return engram_fail_at(err, ENGRAM_ERR_INVALID, engram_min(offset, file_size),
                          "%s: expected %llu bytes, found %llu",
                          offset > file_size ? "cut short" : "too long", (unsigned long long)offset,
                          (unsigned long long)file_size);
}

static engram_status read_tensors(engram_safetensors *file, size_t header_size, engram_error *err)
{
    file->tensors = calloc(json_object_size(file->json) + 1, sizeof *file->tensors);
    if (!file->tensors) return engram_fail_nomem(err);

    for (void *i = json_object_iter(file->json); i; i = json_object_iter_next(file->json, i)) {
        const char *name = json_object_iter_key(i);
        if (strcmp(name, "__metadata__") == 0) continue;
        engram_safetensor *t = &file->tensors[file->n_tensors++];
        t->name = name;
        engram_status st = read_tensor(json_object_iter_value(i), header_size, t, err);
        if (st == ENGRAM_OK) continue;
        engram_error_at(err, ENGRAM_SAFETENSORS_PREFIX);
        return st;
    }
    return ENGRAM_OK;
}

bool engram_safetensors_recognise(const void *bytes, size_t n)
{
    return n > ENGRAM_SAFETENSORS_PREFIX &&
           ((const char *)bytes)[ENGRAM_SAFETENSORS_PREFIX] == '{' &&
           memchr(bytes, 0, ENGRAM_SAFETENSORS_PREFIX);
}

bool engram_safetensors_mentions(const void *bytes, size_t n, const char *text)
{
    engram_reader r = {.next = bytes, .left = n};
    size_t n_json = engram_min(engram_read_u64(&r), MAX_JSON_BYTES);
    return engram_safetensors_recognise(bytes, n) &&
           memmem(r.next, engram_min(n_json, r.left), text, strlen(text));
}

engram_status engram_safetensors_header_size(const void *bytes, size_t n, uint64_t file_size,
                                             size_t *out, engram_error *err)
{
    engram_reader reader = {.next = bytes, .left = n};
    uint64_t n_json = engram_read_u64(&reader);
    if (engram_safetensors_recognise(bytes, n) && n_json > MAX_JSON_BYTES)
        return engram_fail_at(
            err, ENGRAM_ERR_INVALID, 0,
            "not a safetensors file: its header is larger than the limit of %d bytes",
            MAX_JSON_BYTES);
    if (engram_safetensors_recognise(bytes, n) && ENGRAM_SAFETENSORS_PREFIX + n_json > file_size)
        return engram_fail_at(err, ENGRAM_ERR_INVALID, file_size,
                              "cut short in its header, or not a safetensors file");
    if (reader.failed || n_json > MAX_JSON_BYTES || ENGRAM_SAFETENSORS_PREFIX + n_json > file_size)
        return engram_fail(err, ENGRAM_ERR_INVALID, "not a safetensors file");
    *out = ENGRAM_SAFETENSORS_PREFIX + (size_t)n_json;
    return ENGRAM_OK;
}

engram_status engram_safetensors_parse(const void *bytes, size_t n, uint64_t file_size,
                                       engram_safetensors *out, engram_error *err)
{
    *out = (engram_safetensors){0};
    size_t header_size = 0;
    engram_status st = engram_safetensors_header_size(bytes, n, file_size, &header_size, err);
    if (st != ENGRAM_OK) return st;
    if (header_size > n) return engram_fail(err, ENGRAM_ERR_INVALID, "the header is cut short");

    json_error_t syntax;
    out->json =
        engram_json_load((const char *)bytes + ENGRAM_SAFETENSORS_PREFIX,
                         header_size - ENGRAM_SAFETENSORS_PREFIX, JSON_REJECT_DUPLICATES, &syntax);
    if (!out->json && errno == ENOMEM) return engram_fail_nomem(err);
    if (!json_is_object(out->json))
        st = engram_fail_at(err, ENGRAM_ERR_INVALID,
                            ENGRAM_SAFETENSORS_PREFIX + (out->json ? 0 : (size_t)syntax.position),
                            "malformed header: %s", out->json ? "not an object" : syntax.text);
    if (st == ENGRAM_OK) st = read_tensors(out, header_size, err);
    if (st == ENGRAM_OK) st = check_layout(out, header_size, file_size, err);
    if (st == ENGRAM_OK)
        qsort(out->tensors, out->n_tensors, sizeof *out->tensors, by_name);
    else
        engram_safetensors_free(out);
    return st;
}

engram_status engram_safetensors_parse_shared(const void *bytes, size_t n, engram_safetensors *out,
                                              engram_error *err)
{
    *out = (engram_safetensors){0};
    if (engram_safetensors_recognise(bytes, n) &&
        engram_read_u64(&(engram_reader){bytes, n}) > MAX_SHARED_JSON_BYTES)
        return engram_fail_at(err, ENGRAM_ERR_LIMIT, 0,
                              "the header is larger than the limit of %d bytes",
                              MAX_SHARED_JSON_BYTES);
    return engram_safetensors_parse(bytes, n, n, out, err);
}

const engram_safetensor *engram_safetensors_find(const engram_safetensors *file, const char *name)
{
    if (file->n_tensors == 0) return NULL;
    return bsearch(&(engram_safetensor){.name = name}, file->tensors, file->n_tensors,
                   sizeof *file->tensors, by_name);
}

const char *engram_safetensors_metadata(const engram_safetensors *file, const char *key)
{
    return engram_json_text(json_object_get(file->json, "__metadata__"), key);
}

void engram_safetensors_free(engram_safetensors *file)
{
    free(file->tensors);
    json_decref(file->json);
    *file = (engram_safetensors){0};
}
