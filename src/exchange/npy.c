#include "exchange/npy.h"

#include "base/number.h"
#include "base/reader.h"

#include <inttypes.h>

static const char magic[] = "\x93NUMPY";

enum { MAGIC_SIZE = sizeof magic - 1, MAX_WORD = 32 };

/* ---- The little Python that a header uses. As with any reader, failure sticks. -------------- */

static void skip_space(engram_reader *r)
{
    while (r->left > 0 && (*r->next == ' ' || *r->next == '\t' || *r->next == '\n'))
        if (!engram_take(r, 1, 1)) return;
}

static bool accept(engram_reader *r, const char *token)
{
    size_t n = strlen(token);
    skip_space(r);
    return n <= r->left && memcmp(r->next, token, n) == 0 && engram_take(r, n, 1);
}

static void expect(engram_reader *r, const char *token)
{
    if (!accept(r, token)) r->failed = true;
}

/* Whether a list has another element. It may end in a comma. */
static bool list_continues(engram_reader *r, bool first, const char *closer)
{
    if (!first && !accept(r, ",")) {
        expect(r, closer);
        return false;
    }
    return !accept(r, closer) && !r->failed;
}

static void read_string(engram_reader *r, char out[static MAX_WORD])
{
    bool single = accept(r, "'");
    if (!single) expect(r, "\"");
    const uint8_t *end = memchr(r->next, single ? '\'' : '"', engram_min(r->left, MAX_WORD));
    if (!end) r->failed = true;
    size_t n = end ? (size_t)(end - r->next) : 0;
    engram_read_bytes(r, out, n);
    out[n] = '\0';
    engram_take(r, 1, 1);
}

static bool read_bool(engram_reader *r)
{
    if (accept(r, "True")) return true;
    expect(r, "False");
    return false;
}

static uint64_t read_integer(engram_reader *r)
{
    skip_space(r);
    uint64_t value = 0;
    size_t n = 0;
    for (; n < r->left && r->next[n] >= '0' && r->next[n] <= '9'; n++) {
        if (value > UINT64_MAX / 10 - 1) r->failed = true;
        value = value * 10 + (uint64_t)(r->next[n] - '0');
    }
    if (n == 0) r->failed = true;
    engram_take(r, n, 1);
    accept(r, "L"); /* as Python 2 wrote it */
    return value;
}

/* ---- The header ----------------------------------------------------------------------------- */

static void read_shape(engram_reader *r, engram_npy *out)
{
    expect(r, "(");
    for (; list_continues(r, out->n_dims == 0, ")"); out->n_dims++) {
        uint64_t length = read_integer(r);
        if (out->n_dims < ENGRAM_COUNT(out->shape)) out->shape[out->n_dims] = length;
    }
}

static const char *describe_other(char letter)
{
    switch (letter) {
    case 'O': return "Python objects, as it would if its rows differed in length";
    case 'S':
    case 'U': return "strings";
    case 'b': return "booleans";
    case 'c': return "complex numbers";
    case 'f': return "floats of an unusual width";
    default: return "items of an unknown type";
    }
}

/* `descr` is a byte order, a letter and a size, as in "<f4". */
static engram_status set_type(const char *descr, engram_npy *out, engram_error *err)
{
    static const struct {
        const char *code, *name;
        engram_npy_kind kind;
    } types[] = {
        {"f2", "float16", ENGRAM_NPY_FLOAT},   {"f4", "float32", ENGRAM_NPY_FLOAT},
        {"f8", "float64", ENGRAM_NPY_FLOAT},   {"i1", "int8", ENGRAM_NPY_SIGNED},
        {"i2", "int16", ENGRAM_NPY_SIGNED},    {"i4", "int32", ENGRAM_NPY_SIGNED},
        {"i8", "int64", ENGRAM_NPY_SIGNED},    {"u1", "uint8", ENGRAM_NPY_UNSIGNED},
        {"u2", "uint16", ENGRAM_NPY_UNSIGNED}, {"u4", "uint32", ENGRAM_NPY_UNSIGNED},
        {"u8", "uint64", ENGRAM_NPY_UNSIGNED},
    };
    const char *code = descr + (strspn(descr, "<>|=") > 0);
    for (size_t i = 0; i < ENGRAM_COUNT(types); i++) {
        if (strcmp(code, types[i].code) != 0) continue;
        out->kind = types[i].kind;
        out->type_name = types[i].name;
        out->item_size = (size_t)(code[1] - '0');
        out->big_endian = *descr == '>';
        return ENGRAM_OK;
    }
    return engram_fail(err, ENGRAM_ERR_UNSUPPORTED, "the array holds %s (dtype %s)",
                       describe_other(*code), descr);
}

static engram_status parse_dictionary(engram_reader *r, engram_npy *out, engram_error *err)
{
    char key[MAX_WORD], descr[MAX_WORD] = "";
    bool has_order = false, has_shape = false;
    expect(r, "{");
    for (bool first = true; list_continues(r, first, "}"); first = false) {
        read_string(r, key);
        expect(r, ":");
        if (strcmp(key, "descr") == 0 && !*descr) {
            if (accept(r, "["))
                return engram_fail(err, ENGRAM_ERR_UNSUPPORTED,
                                   "the array is structured; save one of its fields by itself");
            read_string(r, descr);
        } else if (strcmp(key, "fortran_order") == 0 && !has_order) {
            out->fortran_order = read_bool(r);
            has_order = true;
        } else if (strcmp(key, "shape") == 0 && !has_shape) {
            read_shape(r, out);
            has_shape = true;
        } else {
            r->failed = true;
        }
    }
    skip_space(r);
    if (!engram_reader_done(r) || !*descr || !has_order || !has_shape)
        return engram_fail(err, ENGRAM_ERR_INVALID, "the .npy header is malformed");
    if (out->n_dims != 1 && out->n_dims != 2)
        return engram_fail(err, ENGRAM_ERR_UNSUPPORTED, "the array is %zu-D; expected 1-D or 2-D",
                           out->n_dims);
    return set_type(descr, out, err);
}

bool engram_npy_recognise(const void *bytes, size_t n)
{
    return n >= MAGIC_SIZE && memcmp(bytes, magic, MAGIC_SIZE) == 0;
}

engram_status engram_npy_parse(const void *bytes, size_t n, engram_npy *out, engram_error *err)
{
    *out = (engram_npy){.shape = {1, 1}};
    if (!engram_npy_recognise(bytes, n))
        return engram_fail(err, ENGRAM_ERR_INVALID, "not a .npy file");

    engram_reader file = {bytes, n};
    uint8_t version[2];
    uint32_t length = 0;
    engram_take(&file, MAGIC_SIZE, 1);
    engram_read_bytes(&file, version, sizeof version);
    if (!file.failed && (version[0] < 1 || version[0] > 3 || version[1] != 0))
        return engram_fail(err, ENGRAM_ERR_UNSUPPORTED, "unknown .npy version %d.%d", version[0],
                           version[1]);
    engram_read_bytes(&file, &length, version[0] == 1 ? 2 : 4);

    out->offset = (uint64_t)(n - file.left) + length;
    if (out->offset > ENGRAM_NPY_MAX_HEADER)
        return engram_fail(err, ENGRAM_ERR_UNSUPPORTED,
                           "the .npy header is too long for an array of plain numbers");
    engram_reader text = {engram_take(&file, length, 1), length};
    if (file.failed) return engram_fail(err, ENGRAM_ERR_INVALID, "cut short in the .npy header");
    return parse_dictionary(&text, out, err);
}

engram_status engram_npy_check_size(const engram_npy *array, uint64_t file_size, engram_error *err)
{
    uint64_t n_items = 0, expected = 0;
    if (__builtin_mul_overflow(array->shape[0], array->shape[1], &n_items) ||
        __builtin_mul_overflow(n_items, array->item_size, &expected) ||
        __builtin_add_overflow(expected, array->offset, &expected))
        return engram_fail(err, ENGRAM_ERR_INVALID, "the .npy header has an impossible shape");
    if (file_size == expected) return ENGRAM_OK;
    return engram_fail(err, ENGRAM_ERR_INVALID, "%s: expected %" PRIu64 " bytes, found %" PRIu64,
                       file_size < expected ? "cut short" : "trailing bytes after the array",
                       expected, file_size);
}
