#include "vec/index/coder.h"

#include "base/number.h"
#include "vec/best.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Scores are floats, which must hold the product of two lengths with room to spare. */
#define MAX_LENGTH 1e15

bool engram_coder_init(engram_coder *coder, const engram_settings *settings)
{
    size_t padded = engram_pad(settings->dim, ENGRAM_VEC_PADDING);
    size_t n_groups = settings->lane == ENGRAM_VEC_FH16 ? padded / ENGRAM_SPREAD_GROUP : 0;
    *coder = (engram_coder){
        .dim = settings->dim,
        .padded = padded,
        .bits = settings->bits,
        .metric = settings->metric,
        .rotations = malloc(2 * padded * sizeof *coder->rotations),
        .centre = calloc(padded + n_groups, sizeof *coder->centre),
    };
    if (!coder->rotations || !coder->centre) return false;

    if (n_groups > 0) coder->spreads = coder->centre + padded;
    for (size_t i = 0; i < n_groups; i++) coder->spreads[i] = 1;
    uint64_t seed = settings->seed;
    engram_rotation_draw(coder->rotations, padded, &seed);
    engram_rotation_draw(coder->rotations + padded, padded, &seed);
    return true;
}

void engram_coder_free(engram_coder *coder)
{
    free(coder->rotations);
    free(coder->centre);
    *coder = (engram_coder){0};
}

/* What a vector is multiplied by before it is coded; 0 if it cannot be. */
static double normaliser(const engram_coder *coder, const float *vector)
{
    double length = sqrt(engram_dot(vector, vector, coder->dim));
    if (coder->metric != ENGRAM_VEC_COSINE) return length <= MAX_LENGTH;
    return length > 0 ? 1 / length : 0;
}

engram_status engram_coder_check(const engram_coder *coder, const float *vector, const char *noun,
                                 uint64_t number, engram_error *err)
{
    if (normaliser(coder, vector) > 0) return ENGRAM_OK;
    for (size_t i = 0; i < coder->dim; i++)
        if (!isfinite(vector[i]))
            return engram_fail(err, ENGRAM_ERR_INVALID, "%s %" PRIu64 " has %s in dimension %zu",
                               noun, number, isnan(vector[i]) ? "NaN" : "an infinity", i);
    if (coder->metric == ENGRAM_VEC_COSINE)
        return engram_fail(err, ENGRAM_ERR_INVALID,
                           "%s %" PRIu64 " is a zero vector, which has no cosine", noun, number);
    return engram_fail(err, ENGRAM_ERR_LIMIT, "%s %" PRIu64 " is longer than the limit of %g", noun,
                       number, MAX_LENGTH);
}

/* Rotates factor * vector - centres * centre. One round would leave a vector's energy uneven among
 * blocks of unequal size, and a sparse vector far from Gaussian. */
static void rotate(const engram_coder *coder, const float *vector, double factor, double centres,
                   float *work)
{
    size_t padded = coder->padded;
    for (size_t i = 0; i < coder->dim; i++)
        work[i] = (float)(factor * vector[i] - centres * coder->centre[i]);
    memset(work + coder->dim, 0, (padded - coder->dim) * sizeof *work);
    engram_rotate(coder->rotations, padded, work, work + padded);
    engram_rotate(coder->rotations + padded, padded, work + padded, work);
}

bool engram_coder_row(const engram_coder *coder, const float *vector, float *work, float *offset)
{
    double factor = normaliser(coder, vector);
    if (!(factor > 0)) return false;
    rotate(coder, vector, factor, 1, work);
    if (coder->metric == ENGRAM_VEC_INNER_PRODUCT)
        *offset = (float)(engram_dot(coder->centre, vector, coder->dim) -
                          engram_dot(coder->centre, coder->centre, coder->dim));
    else
        *offset = (float)(-engram_dot(work, work, coder->padded) / 2);
    return true;
}

bool engram_coder_query(const engram_coder *coder, const float *vector, float *work,
                        engram_terms *terms)
{
    double factor = normaliser(coder, vector);
    if (!(factor > 0)) return false;
    if (coder->metric == ENGRAM_VEC_INNER_PRODUCT) {
        /* The query's part along the centre meets each row exactly, in its offset. */
        double along = engram_dot(coder->centre, vector, coder->dim);
        double energy = engram_dot(coder->centre, coder->centre, coder->dim);
        *terms = (engram_terms){energy > 1e-30 ? (float)(along / energy) : 0, along, 1};
        rotate(coder, vector, 1, terms->lean, work);
        return true;
    }
    /* Between unit vectors, the cosine is 1 less half the squared distance. */
    rotate(coder, vector, factor, 1, work);
    double energy = engram_dot(work, work, coder->padded);
    *terms = coder->metric == ENGRAM_VEC_L2 ? (engram_terms){1, -energy, 2}
                                            : (engram_terms){1, 1 - energy / 2, 1};
    return true;
}

/* Moves to the front the vectors that are fit to take a mean of, and returns their number. */
static size_t choose_typical(const engram_coder *coder, const float **vectors, size_t n,
                             engram_match *lengths)
{
    size_t n_good = 0;
    for (uint32_t row = 0; row < n; row++) {
        double factor = normaliser(coder, vectors[row]);
        double length = factor * sqrt(engram_dot(vectors[row], vectors[row], coder->dim));
        if (factor > 0) lengths[n_good++] = (engram_match){(float)length, row};
    }
    n_good = engram_best_drop_outliers(lengths, n_good, lengths + n);
    for (size_t i = 0; i < n_good; i++) vectors[i] = vectors[lengths[i].row];
    return n_good;
}

static void fit_centre(engram_coder *coder, const float *const *vectors, size_t n, double *sums)
{
    for (size_t row = 0; row < n; row++) {
        double factor = normaliser(coder, vectors[row]);
        for (size_t i = 0; i < coder->dim; i++) sums[i] += factor * vectors[row][i];
    }
    for (size_t i = 0; i < coder->dim && n > 0; i++)
        coder->centre[i] = (float)(sums[i] / (double)n);
}

static void fit_spreads(engram_coder *coder, const float *const *vectors, size_t n, double *sums,
                        float *work)
{
    size_t n_groups = coder->padded / ENGRAM_SPREAD_GROUP;
    double total = 0;
    for (size_t row = 0; row < n; row++) {
        float offset;
        engram_coder_row(coder, vectors[row], work, &offset);
        for (size_t i = 0; i < n_groups; i++) {
            const float *group = work + i * ENGRAM_SPREAD_GROUP;
            double energy = engram_dot(group, group, ENGRAM_SPREAD_GROUP);
            sums[i] += energy;
            total += energy;
        }
    }
    /* Bounded, since later rows may use a group that these left empty. */
    for (size_t i = 0; i < n_groups && total > 0; i++)
        coder->spreads[i] = (float)fmin(fmax(sqrt(sums[i] / total * (double)n_groups), 0.25), 4);
}

bool engram_coder_fit(engram_coder *coder, const float **vectors, size_t n)
{
    double *sums = calloc(2 * coder->padded, sizeof *sums);
    float *work = malloc(2 * coder->padded * sizeof *work);
    engram_match *lengths = malloc(2 * n * sizeof *lengths);
    bool ok = sums && work && lengths;
    if (ok) n = choose_typical(coder, vectors, n, lengths);
    if (ok) fit_centre(coder, vectors, n, sums);
    if (ok && coder->spreads) fit_spreads(coder, vectors, n, sums + coder->padded, work);
    free(lengths);
    free(sums);
    free(work);
    return ok;
}

void engram_coder_spread(const engram_coder *coder, bool divide, const float *in, float *out)
{
    for (size_t at = 0; at < coder->padded; at += ENGRAM_SPREAD_GROUP) {
        float spread = coder->spreads[at / ENGRAM_SPREAD_GROUP];
        float factor = divide ? 1 / spread : spread;
        for (size_t i = at; i < at + ENGRAM_SPREAD_GROUP; i++) out[i] = in[i] * factor;
    }
}

static void take_plane(const uint8_t *restrict nibbles, size_t n_bytes, uint8_t mask,
                       uint8_t *restrict plane)
{
    for (size_t i = 0; i < n_bytes; i++) {
        uint8_t byte = 0;
        for (size_t bit = 0; bit < 8; bit++)
            byte |= (uint8_t)(nibbles[bit * n_bytes + i] & mask ? 1U << bit : 0);
        plane[i] = byte;
    }
}

float engram_planes_encode(const float *x, size_t n, unsigned bits, uint8_t *nibbles,
                           uint8_t *planes)
{
    float scale = engram_quantise(x, n, bits, nibbles);
    take_plane(nibbles, n / 8, ENGRAM_VEC_NEGATIVE, planes);
    for (size_t plane = 1; plane < bits; plane++)
        take_plane(nibbles, n / 8, (uint8_t)(1U << (plane - 1)), planes + plane * n / 8);
    return scale;
}
