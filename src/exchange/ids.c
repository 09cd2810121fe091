#include "exchange/ids.h"

#include "base/number.h"
#include "exchange/npy.h"

#include <float.h>
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

enum { MAX_QUOTED = 40 };

static const char digits[] = "0123456789";

/* Puts n decimal digits after those of *value. Fails on anything else, and on overflow. */
static bool append_digits(const char *text, size_t n, uint64_t *value)
{
    for (size_t i = 0; i < n; i++)
        if (text[i] < '0' || text[i] > '9' || __builtin_mul_overflow(*value, 10, value) ||
            __builtin_add_overflow(*value, text[i] - '0', value))
            return false;
    return true;
}

engram_status engram_id_parse(const char *text, size_t n, uint64_t *out, engram_error *err)
{
    *out = 0;
    if (n > 0 && append_digits(text, n, out)) return ENGRAM_OK;
    return engram_fail(err, ENGRAM_ERR_INVALID,
                       "\"%.*s%s\" is not an id: expected one number in plain digits, from 0 to "
                       "2^64 - 1",
                       (int)engram_min(n, MAX_QUOTED), text, n > MAX_QUOTED ? "..." : "");
}

/* Takes "12.0" from pandas and "1.200e+01" from numpy.savetxt(), but nothing that may have been
 * rounded: "1.2E+11" lacks digits, and from 2^53 on a double does. text[n] ends any number. */
static bool parse_exact_float(const char *text, size_t n, uint64_t *out)
{
    size_t n_whole = strspn(text, digits);
    if (n_whole == 0 || text[n_whole] != '.') return false;
    const char *fraction = text + n_whole + 1, *end = text + n;
    size_t n_fraction = strspn(fraction, digits);
    const char *rest = fraction + n_fraction;

    uint64_t shift = 0;
    bool has_exponent = end - rest > 2 && strncasecmp(rest, "e+", 2) == 0;
    if (has_exponent ? !append_digits(rest + 2, (size_t)(end - rest) - 2, &shift) : rest != end)
        return false;
    if (shift > n_fraction || shift + strspn(fraction + shift, "0") != n_fraction) return false;
    /* "1.000" is a thousand in much of Europe. */
    if (!has_exponent && n_fraction == 3) return false;
    *out = 0;
    return append_digits(text, n_whole, out) && append_digits(fraction, shift, out) &&
           *out < UINT64_C(1) << DBL_MANT_DIG;
}

/* Finds a line's one cell, without the spaces, quotes and empty cells that spreadsheets add. */
static const char *find_cell(const char *line, size_t *n)
{
    const char *cell = line + strspn(line, " \t\"");
    *n = strcspn(cell, "\n");
    while (*n > 0 && strchr(" \t\",;", cell[*n - 1])) --*n;
    return cell;
}

engram_status engram_ids_from_text(const char *text, engram_buffer *out, engram_error *err)
{
    bool first = true;
    for (size_t line = 1; *text != '\0'; line++) {
        size_t n = 0;
        const char *cell = find_cell(text, &n);
        text += strcspn(text, "\n");
        text += *text == '\n';
        if (n == 0 || *cell == '#') continue;
        /* With a digit in it, it might be a mistyped id. */
        bool heading = first && strcspn(cell, digits) >= n;
        first = false;
        if (heading) continue;

        uint64_t id = 0;
        if (!parse_exact_float(cell, n, &id) && engram_id_parse(cell, n, &id, err) != ENGRAM_OK) {
            engram_error_prefix(err, "line %zu", line);
            return ENGRAM_ERR_INVALID;
        }
        engram_buffer_put(out, &id, sizeof id);
    }
    return engram_buffer_status(out, err);
}

engram_status engram_ids_from_npy(const void *bytes, size_t n, engram_buffer *out,
                                  engram_error *err)
{
    engram_npy array;
    engram_status st = engram_npy_parse(bytes, n, &array, err);
    if (st == ENGRAM_OK) st = engram_npy_check_size(&array, n, err);
    if (st != ENGRAM_OK) return st;
    /* NumPy makes an array of floats from an empty list. */
    if (array.kind == ENGRAM_NPY_FLOAT && array.shape[0] > 0)
        return engram_fail(err, ENGRAM_ERR_UNSUPPORTED, "the array holds %s; ids must be integers",
                           array.type_name);
    if (array.shape[1] != 1)
        return engram_fail(err, ENGRAM_ERR_INVALID,
                           "the array has %" PRIu64 " columns; ids must be in one", array.shape[1]);

    const uint8_t *item = (const uint8_t *)bytes + array.offset;
    for (uint64_t row = 0; row < array.shape[0]; row++, item += array.item_size) {
        uint64_t id = engram_npy_bits(item, array.item_size, array.big_endian);
        if (array.kind == ENGRAM_NPY_SIGNED && id >> (8 * array.item_size - 1))
            return engram_fail(err, ENGRAM_ERR_INVALID, "row %" PRIu64 ": the id is negative", row);
        engram_buffer_put(out, &id, sizeof id);
    }
    return engram_buffer_status(out, err);
}

static int compare_ids(const void *a, const void *b)
{
    uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;
    return (x > y) - (x < y);
}

static size_t find_id(const uint64_t *ids, size_t from, uint64_t id)
{
    while (ids[from] != id) from++;
    return from;
}

engram_status engram_ids_check_distinct(const engram_buffer *ids, engram_error *err)
{
    engram_buffer copy = {0};
    engram_buffer_put(&copy, ids->data, ids->size);
    if (copy.failed) return engram_fail_nomem(err);
    uint64_t *sorted = copy.data;
    size_t n = engram_n_ids(ids), i = 1;
    qsort(sorted, n, sizeof *sorted, compare_ids);
    while (i < n && sorted[i] != sorted[i - 1]) i++;

    engram_status st = ENGRAM_OK;
    if (i < n) {
        size_t row = find_id(ids->data, 0, sorted[i]);
        st = engram_fail(err, ENGRAM_ERR_INVALID, "duplicate id %" PRIu64 ", in rows %zu and %zu",
                         sorted[i], row, find_id(ids->data, row + 1, sorted[i]));
    }
    engram_buffer_free(&copy);
    return st;
}
