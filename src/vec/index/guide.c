#include "vec/index/guide.h"

#include "base/number.h"
#include "base/random.h"
#include "vec/best.h"
#include "vec/index/components.h"
#include "vec/index/trial.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    ROWS_PER_LIST = 64, /* in the sample for k-means */
    ROWS_FOR_COMPONENTS = 16384,
    MAX_SAMPLE_BYTES = 1 << 27
};

void engram_guide_free(engram_guide *guide)
{
    engram_matrix_free(&guide->lead.projection);
    engram_lists_free(&guide->lists);
    engram_pages_free(&guide->graph.links);
    *guide = (engram_guide){0};
}

engram_vec_method engram_guide_method(const engram_guide *guide)
{
    if (guide->graph.n_layers > 0) return ENGRAM_VEC_HNSW;
    if (guide->lists.centroids.n_rows > 0) return ENGRAM_VEC_IVF;
    return guide->lead.projection.n_rows > 0 ? ENGRAM_VEC_FITTED : ENGRAM_VEC_SCAN;
}

size_t engram_guide_min_rows(engram_vec_method method)
{
    const size_t least[] = {[ENGRAM_VEC_AUTO] = 10000,
                            [ENGRAM_VEC_SCAN] = SIZE_MAX,
                            [ENGRAM_VEC_FITTED] = 1000,
                            [ENGRAM_VEC_IVF] = 1000,
                            [ENGRAM_VEC_HNSW] = 1};
    return least[method];
}

engram_shape engram_guide_shape(const engram_guide *guide, engram_shape shape, bool has_graph)
{
    size_t n_lead_bytes = guide->lead.projection.n_rows / 8;
    return engram_shape_with(shape, !has_graph && n_lead_bytes == 0, n_lead_bytes);
}

typedef struct {
    const engram_settings *settings;
    const engram_crew *crew;
    size_t n_rows;
    engram_shape shape;
    engram_row_sample spare; /* in random order, without the trial's queries */
    engram_trial *trial;
    engram_guide *guide;
    double probed_share;
    double least_work;
    bool wants_lists;
} fitting;

/* A query's time, in that of sifting a byte. A model and not a clock, so that the same rows make
 * the same index on any machine. */
static double work(const fitting *f, size_t n_components, bool with_lists, engram_yield yield)
{
    const double per_row = 16, per_list = 100, per_probe = 4000;
    const double per_score = 2000, per_stray_byte = 8;
    engram_shape shape = engram_shape_with(f->shape, n_components == 0, n_components / 8);
    double n_rows = (double)f->n_rows, n_bytes = (double)shape.n_bytes, dim = 8 * n_bytes;
    double sifted = n_components > 0 ? (double)shape.n_lead_bytes : n_bytes;
    double gathered = n_components > 0 ? 0 : ENGRAM_VEC_BLOCK * n_bytes;
    double fetched = engram_signs_come_second(shape) ? n_bytes : shape.bits * n_bytes;
    double sifting = n_rows * (sifted + per_row);
    double scoring = n_rows * (per_score + per_stray_byte * fetched + gathered);
    double projecting = (double)n_components * dim;
    if (!with_lists) return projecting + sifting + yield.passed * scoring;

    const engram_lists *lists = &f->guide->lists;
    return projecting + (double)lists->centroids.n_rows * (dim + per_list) +
           (double)lists->n_probes * per_probe + f->probed_share * sifting + yield.probed * scoring;
}

/* Tries a lead, or the signs, and tells whether that is the best yet. */
static bool try_sieve(fitting *f, engram_lead *lead, bool *is_best)
{
    engram_yield yield;
    *is_best = false;
    if (!engram_trial_sieve(f->trial, lead, &yield)) return false;
    for (int with_lists = 0; with_lists < 2; with_lists++) {
        if (f->settings->method == (with_lists ? ENGRAM_VEC_FITTED : ENGRAM_VEC_IVF)) continue;
        double needed = work(f, lead ? lead->projection.n_rows : 0, with_lists, yield);
        if (needed >= f->least_work) continue;
        f->least_work = needed;
        f->wants_lists = with_lists;
        *is_best = true;
    }
    return true;
}

static engram_row_sample first_of(engram_row_sample sample, size_t n)
{
    return (engram_row_sample){sample.rows, sample.chosen, engram_min(sample.n, n)};
}

static bool try_lists(fitting *f)
{
    size_t n = f->settings->n_lists ? f->settings->n_lists : (size_t)(2 * sqrt((double)f->n_rows));
    n = engram_min(n, f->spare.n / 4);
    engram_lists *lists = &f->guide->lists;
    return engram_matrix_init(&lists->centroids, n, f->shape.n_bytes * 8) &&
           engram_lists_allocate(lists) &&
           engram_lists_fit(lists, first_of(f->spare, n * ROWS_PER_LIST),
                            f->settings->metric != ENGRAM_VEC_INNER_PRODUCT, f->crew) &&
           engram_trial_lists(f->trial, lists, &f->probed_share);
}

/* A lead has at most half as many bits as the signs, so it adds an eighth to a 4-bit code. */
static bool try_leads(fitting *f)
{
    enum { STEP = ENGRAM_VEC_PADDING };
    size_t dim = f->shape.n_bytes * 8;
    size_t most = engram_min(engram_max(dim / 2 / STEP, 1) * STEP, ENGRAM_MAX_COMPONENTS);
    engram_row_sample sample =
        first_of(f->spare, engram_min(ROWS_FOR_COMPONENTS, MAX_SAMPLE_BYTES / dim));
    sample.n -= sample.n % STEP;
    float *components = engram_components_find(sample, most, f->crew);

    bool ok = components;
    for (size_t n = most; ok && n >= engram_max(most / 4, STEP); n = n * 5 / 6 / STEP * STEP) {
        engram_lead lead;
        bool is_best = false;
        ok = engram_lead_init(&lead, components, n, dim) && try_sieve(f, &lead, &is_best);
        engram_matrix_free(is_best ? &f->guide->lead.projection : &lead.projection);
        if (is_best) f->guide->lead = lead;
    }
    free(components);
    return ok;
}

static uint32_t *shuffle(engram_row_sample all, uint64_t seed)
{
    uint32_t *rows = calloc(all.n, sizeof *rows);
    for (size_t i = 0; rows && i < all.n; i++) {
        size_t other = engram_random(&seed) % (i + 1);
        rows[i] = rows[other];
        rows[other] = all.chosen[i];
    }
    return rows;
}

/* The typical ones of n rows, in their order, to be released with free(). */
static uint32_t *choose_typical(const engram_rows *rows, const uint32_t *from, size_t *n)
{
    engram_match *lengths = malloc(2 * *n * sizeof *lengths);
    uint32_t *chosen = lengths ? malloc(*n * sizeof *chosen) : NULL;
    for (size_t i = 0; chosen && i < *n; i++)
        lengths[i] = (engram_match){engram_rows_float(rows, ENGRAM_SCALES, from[i]), from[i]};
    if (chosen) *n = engram_best_drop_outliers(lengths, *n, lengths + *n);
    for (size_t i = 0; chosen && i < *n; i++) chosen[i] = lengths[i].row;
    free(lengths);
    return chosen;
}

bool engram_guide_fit(engram_guide *guide, const engram_settings *settings, engram_row_sample all,
                      const engram_crew *crew)
{
    uint32_t *shuffled = shuffle(all, settings->seed);
    if (!shuffled) return false;
    size_t n_spare = all.n - ENGRAM_TRIAL_QUERIES;
    uint32_t *spare = choose_typical(all.rows, shuffled + ENGRAM_TRIAL_QUERIES, &n_spare);
    fitting f = {
        .settings = settings,
        .crew = crew,
        .n_rows = all.n,
        .shape = all.rows->base.shape,
        .spare = {all.rows, spare, n_spare},
        .trial = engram_trial_new(all, shuffled, crew),
        .guide = guide,
        .least_work = INFINITY,
    };
    bool is_best, ok = spare && f.trial;
    if (ok && settings->method != ENGRAM_VEC_FITTED)
        ok = try_lists(&f) && try_sieve(&f, NULL, &is_best);
    ok = ok && try_leads(&f);
    if (!f.wants_lists) engram_lists_free(&guide->lists);
    engram_trial_free(f.trial);
    free(spare);
    free(shuffled);
    return ok;
}

bool engram_guide_extend(engram_guide *guide, const engram_guide *old, engram_row_sample all,
                         size_t n_new, const engram_crew *crew)
{
    engram_lead *lead = &guide->lead;
    *lead = (engram_lead){.gain = old->lead.gain, .margin = old->lead.margin};
    if (!engram_matrix_copy(&lead->projection, &old->lead.projection) ||
        !engram_lists_copy(&guide->lists, &old->lists))
        return false;
    if (n_new == 0 || engram_guide_method(old) == ENGRAM_VEC_SCAN) return true;

    uint32_t *shuffled = shuffle(all, n_new);
    if (!shuffled) return false;
    for (size_t i = 0; i < engram_min(n_new, ENGRAM_TRIAL_QUERIES); i++)
        shuffled[i] = all.chosen[all.n - 1 - i * n_new / engram_min(n_new, ENGRAM_TRIAL_QUERIES)];
    engram_trial *trial = engram_trial_new(all, shuffled, crew);
    double share;
    bool ok = trial && (lead->projection.n_rows == 0 || engram_trial_margin(trial, lead)) &&
              (old->lists.n_probes == 0 || engram_trial_lists(trial, &guide->lists, &share));
    lead->margin = fmaxf(lead->margin, old->lead.margin);
    guide->lists.n_probes = engram_max(guide->lists.n_probes, old->lists.n_probes);
    engram_trial_free(trial);
    free(shuffled);
    return ok;
}
