/* Adding up signals that have nothing in common but their order and their spread. */
#include "recall/rank.h"

#include <math.h>

/* An embedder errs in other ways than words and attention do, so it gets nearly half the say. */
#define EMBEDDING_SHARE 0.8F

/* A deviation of less than this, relative to the mean, is only rounding. */
#define ROUNDING 1e-5

static engram_scaling measure(const engram_ranking *r, engram_part_kind kind, float weight)
{
    engram_spread spread = engram_field_spread(&r->field, r->field.parts[kind]);
    if (kind == ENGRAM_PART_VALUES) spread.squares += r->unseen_variance;
    double deviation = spread.n > 0 ? sqrt(spread.squares / (double)spread.n) : 0;
    bool tells = deviation > ROUNDING * fabs(spread.mean);
    return (engram_scaling){(float)spread.mean, tells ? (float)(weight / deviation) : 0};
}

/* Where a signal has not read a passage, its words speak for it, so it can still come first. */
static void standardise(engram_ranking *r, engram_part_kind kind, float weight)
{
    float *part = r->field.parts[kind];
    const float *words = r->field.parts[ENGRAM_PART_WORDS];
    engram_scaling scaling = r->scalings[kind] = measure(r, kind, weight);
    for (size_t i = 0; i < r->field.n; i++) {
        if (!isnan(part[i]))
            part[i] = (part[i] - scaling.mean) * scaling.gain;
        else if (words)
            part[i] = words[i] * weight;
    }
    r->weight += weight;
}

/* A passage that no signal has scored is out of the running. */
static void add_up(engram_field *field, bool by_words_alone)
{
    for (size_t i = 0; i < field->n; i++) {
        bool scored = false;
        for (size_t kind = 0; kind < ENGRAM_N_SIGNALS; kind++) {
            float *part = field->parts[kind];
            if (!part) continue;
            scored |= !isnan(part[i]) && !(by_words_alone && part[i] == 0);
            part[i] = isnan(part[i]) ? 0 : part[i];
            field->scores[i] += part[i];
        }
        if (!scored) field->scores[i] = -INFINITY;
    }
}

void engram_fuse(engram_ranking *ranking)
{
    engram_field *field = &ranking->field;
    size_t n_signals = 0;
    for (size_t kind = 0; kind < ENGRAM_N_SIGNALS; kind++) {
        ranking->scalings[kind] = (engram_scaling){0, 1};
        n_signals += field->parts[kind] != NULL;
    }
    for (engram_part_kind kind = 0; n_signals > 1 && kind < ENGRAM_N_SIGNALS; kind++)
        if (field->parts[kind])
            standardise(ranking, kind,
                        kind == ENGRAM_PART_EMBEDDING ? EMBEDDING_SHARE * ranking->weight : 1);
    add_up(field, n_signals == 1 && field->parts[ENGRAM_PART_WORDS]);
}

float engram_unfused(const engram_ranking *ranking, engram_part_kind kind, size_t row)
{
    const float *part = ranking->field.parts[kind];
    engram_scaling scaling = ranking->scalings[kind];
    if (!part) return 0;
    return scaling.mean + (scaling.gain > 0 ? part[row] / scaling.gain : 0);
}
