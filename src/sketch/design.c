#include "sketch/design.h"

#include "base/number.h"
#include "base/parallel.h"
#include "sketch/linear.h"
#include "sketch/vector.h"

#include <math.h>
#include <stdlib.h>

/* A channel that was quiet or unheeded in the census may not be in other text, so each is raised
 * by these shares of what is typical in its head. */
#define LEAST_DEVIATION 0.1F
#define LEAST_COST 0.3F

#define TINY 1e-10F

static float within(float x, float least, float most)
{
    return fminf(fmaxf(x, least), most); /* NaN becomes the least */
}

static float as_gain(float x)
{
    return within(x, 1 / ENGRAM_CODEBOOK_RANGE, ENGRAM_CODEBOOK_RANGE);
}

/* What is typical is a geometric mean, which outliers hardly move. */
static void raise_least(float *sizes, size_t n, float share)
{
    float sum = 0;
    for (size_t i = 0; i < n; i++) sum += logf(sizes[i] = within(sizes[i], TINY, 1 / TINY));
    float least = share * expf(sum / (float)n);
    for (size_t i = 0; i < n; i++) sizes[i] = hypotf(sizes[i], least);
}

/* The roots of a head's variances and weights. */
typedef struct {
    float deviations[ENGRAM_MAX_HEAD_DIM], stakes[ENGRAM_MAX_HEAD_DIM];
} roots;

/* A huge channel may well have a tiny weight, so it is their products that are raised. */
static void take_roots(const engram_census *census, const engram_head *head, roots *r)
{
    for (size_t i = 0; i < head->dim; i++)
        r->deviations[i] = sqrtf(census->variances[head->channel + i]);
    raise_least(r->deviations, head->dim, LEAST_DEVIATION);
    for (size_t i = 0; i < head->dim; i++)
        r->stakes[i] = sqrtf(census->weights[head->channel + i]) * r->deviations[i];
    raise_least(r->stakes, head->dim, LEAST_COST);
    for (size_t i = 0; i < head->dim; i++) r->stakes[i] /= r->deviations[i];
}

static engram_codebook *start(engram_method method, const engram_census *census)
{
    engram_codebook *book = engram_codebook_new(method, census->geometry);
    if (book) memcpy(book->means, census->means, census->heads.n_channels * sizeof *book->means);
    return book;
}

/* ---- Hadamard ---- */

/* The transform spreads a row's error evenly, in proportion to its energy. The cost of that is
 * least when a channel's gain is the root of its deviation over the root of its weight. */
static void standardise(const engram_census *census, const engram_head *head, float *gains)
{
    roots r;
    take_roots(census, head, &r);
    float energy = engram_vector_dot(r.deviations, r.stakes, head->dim) / (float)head->dim;
    for (size_t i = 0; i < head->dim; i++)
        gains[i] = as_gain(sqrtf(r.deviations[i] / r.stakes[i]) * sqrtf(energy));
}

engram_codebook *engram_design_hadamard(const engram_census *census)
{
    engram_codebook *book = start(ENGRAM_CODEC_HADAMARD, census);
    for (size_t h = 0; book && h < book->heads.n; h++)
        standardise(census, &book->heads.all[h], book->gains + book->heads.all[h].channel);
    return book;
}

void engram_design_fix_bits(engram_codebook *book, size_t key_bits, size_t value_bits)
{
    for (size_t h = 0; h < book->heads.n; h++)
        book->bits[h] = (uint8_t)(book->heads.all[h].of_keys ? key_bits : value_bits);
}

/* Of a unit of error in the average channel, whose standardised numbers have unit variance. */
static float cost_of(const engram_codebook *book, const engram_census *census,
                     const engram_head *head)
{
    roots r;
    take_roots(census, head, &r);
    for (size_t i = 0; i < head->dim; i++) r.stakes[i] *= book->gains[head->channel + i];
    return engram_vector_dot(r.stakes, r.stakes, head->dim) / (float)head->dim;
}

float engram_design_allot_bits(engram_codebook *book, const engram_census *census, float mean_bits)
{
    const engram_heads *heads = &book->heads;
    float *costs = calloc(heads->n + 1, sizeof *costs);
    if (!costs) return -1;
    for (size_t h = 0; h < heads->n; h++) costs[h] = cost_of(book, census, &heads->all[h]);
    engram_design_fix_bits(book, ENGRAM_MIN_BITS, ENGRAM_MIN_BITS);

    for (size_t left = (size_t)((mean_bits - ENGRAM_MIN_BITS) * (float)heads->n_channels);;) {
        size_t best = heads->n;
        float most = -1;
        for (size_t h = 0; h < heads->n; h++) {
            if (book->bits[h] == ENGRAM_MAX_BITS || heads->all[h].dim > left) continue;
            float saving = costs[h] * (engram_hadamard_error(book->bits[h]) -
                                       engram_hadamard_error(book->bits[h] + 1U));
            if (saving > most) best = h;
            most = fmaxf(most, saving);
        }
        if (best == heads->n) break;
        book->bits[best]++;
        left -= heads->all[best].dim;
    }
    float total = 0;
    for (size_t h = 0; h < heads->n; h++)
        total += costs[h] * (float)heads->all[h].dim * engram_hadamard_error(book->bits[h]);
    free(costs);
    return total;
}

/* ---- Cold ---- */

typedef struct {
    const engram_census *census;
    engram_codebook *book;
} studio;

/* `rows` are the channels of one block, which is scaled to a trace of 1 for the sake of floats. */
static bool find_axes(engram_codebook *book, size_t channel, engram_grid rows)
{
    engram_grid axes = engram_grid_dots(rows, rows);
    if (!axes.numbers) return false;
    size_t n = axes.n_rows;
    float trace = TINY;
    for (size_t i = 0; i < n; i++) trace += engram_grid_row(axes, i)[i];
    for (size_t i = 0; i < n * n; i++) axes.numbers[i] = within(axes.numbers[i] / trace, -1, 1);
    for (size_t i = 0; i < n; i++) engram_grid_row(axes, i)[i] += 1e-3F;

    engram_grid_diagonalise(axes);
    for (size_t j = 0; j < n; j++) {
        const float *axis = engram_grid_row(axes, j);
        float share = sqrtf(engram_vector_dot(axis, axis, n));
        book->deviations[channel + j] = sqrtf(share * trace / (float)rows.width);
    }
    engram_grid_orthonormalise(axes);
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n; j++)
            book->basis[channel + i][j] = within(engram_grid_row(axes, j)[i], -1, 1);
    engram_grid_free(&axes);
    return true;
}

static bool design_head(void *user, size_t index)
{
    const studio *s = user;
    const engram_head *head = &s->book->heads.all[index];
    roots r;
    take_roots(s->census, head, &r);
    engram_grid rows = engram_census_rows(s->census, head);
    bool ok = rows.numbers != NULL;
    for (size_t i = 0; ok && i < head->dim; i++) {
        s->book->gains[head->channel + i] = 1 / r.stakes[i];
        for (size_t token = 0; token < rows.width; token++)
            engram_grid_row(rows, i)[token] *= r.stakes[i];
    }
    for (size_t at = 0; ok && at < head->dim; at += ENGRAM_BLOCK) {
        size_t n = engram_min(ENGRAM_BLOCK, head->dim - at);
        ok = find_axes(s->book, head->channel + at,
                       (engram_grid){engram_grid_row(rows, at), n, rows.width});
    }
    engram_grid_free(&rows);
    return ok;
}

/* The step at which Gaussian coefficients would take about the bits that there are. */
static float find_step(const engram_codebook *book)
{
    size_t n = book->heads.n_channels;
    float octave = 0;
    for (int halvings = 0; halvings < 14; halvings++) {
        float step = exp2f(octave), bits = 0;
        for (size_t i = 0; i < n; i++)
            bits += log2f(hypotf(1, 4.133F * book->deviations[i] / step)); /* root of 2 pi e */
        bool too_fine = bits > (float)n * 16 / ENGRAM_COLD_RATIO;
        octave += ldexpf(too_fine ? 32 : -32, -halvings);
    }
    return exp2f(octave);
}

engram_codebook *engram_design_cold(const engram_census *census, uint32_t n_threads)
{
    studio s = {census, start(ENGRAM_CODEC_COLD, census)};
    if (!s.book || !engram_parallel(n_threads, census->heads.n, design_head, &s)) {
        engram_codebook_free(s.book);
        return NULL;
    }
    float step = find_step(s.book);
    for (size_t i = 0; i < census->heads.n_channels; i++) {
        s.book->gains[i] = as_gain(s.book->gains[i] * step);
        s.book->deviations[i] = as_gain(s.book->deviations[i] / step);
    }
    return s.book;
}
