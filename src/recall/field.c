#include "recall/field.h"

#include "vec/best.h"

#include <math.h>
#include <stdlib.h>

const char *const engram_part_names[ENGRAM_N_PARTS] = {
    "words",      "attention", "values",     "fingerprint", "embedding",
    "neighbours", "metadata",  "trajectory", "history",
};

static int compare_ids(const void *a, const void *b)
{
    int64_t left = *(const int64_t *)a, right = *(const int64_t *)b;
    return (left > right) - (left < right);
}

static bool is_sorted(const int64_t *ids, size_t n)
{
    for (size_t i = 1; i < n; i++)
        if (ids[i] < ids[i - 1]) return false;
    return true;
}

engram_status engram_field_init(engram_field *field, engram_buffer *ids, engram_error *err)
{
    int64_t *given = ids->data;
    size_t n = ids->size / sizeof *given;
    *field = (engram_field){.ids = calloc(n + 1, sizeof *field->ids),
                            .scores = calloc(n + 1, sizeof *field->scores)};
    if (ids->failed || !field->ids || !field->scores) return engram_fail_nomem(err);
    if (!is_sorted(given, n)) qsort(given, n, sizeof *given, compare_ids);
    for (size_t i = 0; i < n; i++)
        if (i == 0 || given[i] != given[i - 1]) field->ids[field->n++] = given[i];
    return ENGRAM_OK;
}

void engram_field_free(engram_field *field)
{
    free(field->ids);
    free(field->scores);
    for (size_t i = 0; i < ENGRAM_N_PARTS; i++) free(field->parts[i]);
    *field = (engram_field){0};
}

size_t engram_field_find(const engram_field *field, int64_t passage)
{
    const int64_t *found = bsearch(&passage, field->ids, field->n, sizeof *found, compare_ids);
    return found ? (size_t)(found - field->ids) : field->n;
}

float *engram_field_start_part(engram_field *field, engram_part_kind kind, float rest)
{
    /* One more, so that a passage with no row can be written to and read, to no effect. */
    float *part = field->parts[kind] = malloc((field->n + 1) * sizeof *part);
    for (size_t i = 0; part && i <= field->n; i++) part[i] = rest;
    return part;
}

engram_status engram_field_set_part(engram_field *field, engram_part_kind kind,
                                    const engram_buffer *scored, float rest, engram_error *err)
{
    const engram_scored *list = scored->data;
    float *part = engram_field_start_part(field, kind, rest);
    for (size_t i = 0; part && i < engram_n_scored(scored); i++)
        part[engram_field_find(field, list[i].passage)] = list[i].score;
    return part ? ENGRAM_OK : engram_fail_nomem(err);
}

void engram_field_drop_part(engram_field *field, engram_part_kind kind)
{
    free(field->parts[kind]);
    field->parts[kind] = NULL;
}

bool engram_field_add_part(engram_field *field, engram_part_kind kind)
{
    bool changed = false;
    for (size_t i = 0; i < field->n; i++) {
        field->scores[i] += field->parts[kind][i];
        changed |= field->parts[kind][i] != 0;
    }
    return changed;
}

engram_spread engram_field_spread(const engram_field *field, const float *values)
{
    engram_spread spread = {0};
    for (size_t i = 0; i < field->n; i++) {
        spread.n += isfinite(values[i]) != 0;
        spread.mean += isfinite(values[i]) ? values[i] : 0;
    }
    if (spread.n > 0) spread.mean /= (double)spread.n;
    for (size_t i = 0; i < field->n; i++) {
        double step = isfinite(values[i]) ? values[i] - spread.mean : 0;
        spread.squares += step * step;
    }
    return spread;
}

engram_status engram_field_best(const engram_field *field, const float *values, size_t k,
                                engram_buffer *out, engram_error *err)
{
    engram_buffer_truncate(out, 0);
    engram_match *matches = engram_buffer_extend(out, (field->n + 1) * sizeof *matches);
    if (!matches) return engram_fail_nomem(err);
    size_t n = 0;
    for (size_t i = 0; i < field->n; i++)
        if (values[i] > -INFINITY) matches[n++] = (engram_match){values[i], (uint32_t)i};
    engram_buffer_truncate(out, engram_best_sort(matches, n, k) * sizeof *matches);
    return ENGRAM_OK;
}
