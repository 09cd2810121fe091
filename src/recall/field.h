/* The passages in the running for one query, and the parts that their scores are made of. */
#ifndef ENGRAM_RECALL_FIELD_H
#define ENGRAM_RECALL_FIELD_H

#include "recall/scored.h"
#include "vec/kernels.h"

typedef enum {
    ENGRAM_PART_WORDS,
    ENGRAM_PART_ATTENTION,
    ENGRAM_PART_VALUES,
    ENGRAM_PART_FINGERPRINT,
    ENGRAM_PART_EMBEDDING,
    ENGRAM_N_SIGNALS, /* the parts above are the signals', and those below come of them */
    ENGRAM_PART_NEIGHBOURS = ENGRAM_N_SIGNALS,
    ENGRAM_PART_METADATA,
    ENGRAM_PART_TRAJECTORY,
    ENGRAM_PART_HISTORY,
    ENGRAM_N_PARTS
} engram_part_kind;

extern const char *const engram_part_names[ENGRAM_N_PARTS];

/* Start from {0}. Each array has a number for every row. */
typedef struct {
    size_t n;
    int64_t *ids;                 /* of the passages, ascending */
    float *scores;                /* -INFINITY for a row that is out of the running */
    float *parts[ENGRAM_N_PARTS]; /* NULL for those that play none */
} engram_field;

/* Takes int64_t ids in any order, with repeats, and leaves them in disorder. */
engram_status engram_field_init(engram_field *field, engram_buffer *ids, engram_error *err);
void engram_field_free(engram_field *field);

/* The passage's row, or field->n if it has none. */
size_t engram_field_find(const engram_field *field, int64_t passage);

/* Gives the field a part, with `rest` in every row. NULL if out of memory. */
float *engram_field_start_part(engram_field *field, engram_part_kind kind, float rest);

/* The same, and then writes a list of engram_scored into it. */
engram_status engram_field_set_part(engram_field *field, engram_part_kind kind,
                                    const engram_buffer *scored, float rest, engram_error *err);

void engram_field_drop_part(engram_field *field, engram_part_kind kind);

/* Adds a part to the scores. Returns whether it changed any. */
bool engram_field_add_part(engram_field *field, engram_part_kind kind);

typedef struct {
    size_t n;
    double mean, squares; /* the sum of the squared differences from the mean */
} engram_spread;

/* Of those of the rows' values that are finite. */
engram_spread engram_field_spread(const engram_field *field, const float *values);

/* Replaces the contents of `out` with an engram_match for each of the k rows with the highest
 * `values`, best first. Those that are NaN or -INFINITY are left out. */
engram_status engram_field_best(const engram_field *field, const float *values, size_t k,
                                engram_buffer *out, engram_error *err);

static inline size_t engram_n_matches(const engram_buffer *matches)
{
    return matches->size / sizeof(engram_match);
}

#endif
