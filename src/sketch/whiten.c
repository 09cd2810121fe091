#include "sketch/whiten.h"

#include "base/number.h"
#include "base/random.h"
#include "sketch/linear.h"

#include <math.h>

enum {
    MAX_DIM = 448,    /* a stored fingerprint then takes 504 bytes */
    MAX_WIDTH = 8192, /* of the tap; layers are skipped to keep to it */
    MAX_FOLDED = 2048 /* a wider tap is folded over, so that a profile stays under 1 MiB */
};

#define RIDGE 0.15F /* the texts are too short to be trusted on the weakest directions */

/* A quarter of the layers, but a shallow model needs up to half to make sense of a word. */
static size_t depth_of(size_t n_layers)
{
    return engram_min(engram_max(engram_groups(n_layers, 4), 6), engram_groups(n_layers, 2));
}

void engram_whiten_plan(engram_recipe *recipe, const engram_caches *caches)
{
    size_t layers[ENGRAM_MAX_LAYERS], n = 0, widest = 0;
    for (size_t i = 0; i < caches->n_layers; i++) {
        if (caches->widths[ENGRAM_VALUES][i] > 0) layers[n++] = i;
        widest = engram_max(widest, caches->widths[ENGRAM_VALUES][i]);
    }
    recipe->tap.side = ENGRAM_VALUES;
    if (n == 0) return;
    size_t depth = depth_of(n), n_taken = engram_min(depth, engram_max(MAX_WIDTH / widest, 1));
    for (size_t i = 1; i <= n_taken; i++)
        engram_tap_add(&recipe->tap, caches, layers[i * depth / n_taken - 1]);
    recipe->space.dim = engram_min(recipe->tap.width, MAX_DIM);
}

size_t engram_whiten_width(const engram_recipe *recipe)
{
    return engram_min(recipe->tap.width, MAX_FOLDED);
}

/* With scales of random sign, this keeps inner products, give or take noise. */
static void fold(const float *row, const float *scales, size_t width, float *out, size_t n_out)
{
    memset(out, 0, n_out * sizeof *out);
    for (size_t first = 0; first < width; first += n_out)
        for (size_t i = 0; i < engram_min(n_out, width - first); i++)
            out[i] += scales[first + i] * row[first + i];
}

/* Centres the tokens, and gives each channel a random sign over its spread. */
static engram_grid standardise(engram_grid tokens)
{
    engram_grid mean = engram_grid_mean(tokens);
    engram_grid scales = mean.numbers ? engram_grid_new(1, tokens.width) : mean;
    for (size_t t = 0; scales.numbers && t < tokens.n_rows; t++) {
        float *row = engram_grid_row(tokens, t);
        engram_vector_add(row, -1, mean.numbers, tokens.width);
        for (size_t i = 0; i < tokens.width; i++) scales.numbers[i] += row[i] * row[i];
    }
    uint64_t seed = 42;
    for (size_t i = 0; scales.numbers && i < tokens.width; i++) {
        float spread = sqrtf(scales.numbers[i] / (float)tokens.n_rows);
        float sign = engram_random(&seed) & 1 ? 1 : -1;
        scales.numbers[i] = spread > 1e-6F ? sign / spread : 0;
    }
    engram_grid_free(&mean);
    return scales;
}

static engram_grid fold_all(engram_grid tokens, engram_grid scales, size_t width)
{
    engram_grid out = scales.numbers ? engram_grid_new(tokens.n_rows, width) : scales;
    for (size_t t = 0; out.numbers && t < tokens.n_rows; t++)
        fold(engram_grid_row(tokens, t), scales.numbers, tokens.width, engram_grid_row(out, t),
             width);
    return out;
}

/* One step of subspace iteration, from a random sketch. It favours what the layers agree on, which
 * is also what different models do. More steps gain nothing. */
static engram_grid leading_directions(engram_grid folded, engram_grid sketch)
{
    engram_grid channels = engram_grid_transposed(folded), starts = engram_grid_transposed(sketch);
    engram_grid directions = engram_grid_dots(starts, channels);
    engram_grid_orthonormalise(directions);
    engram_grid_free(&channels);
    engram_grid_free(&starts);
    return directions;
}

bool engram_whiten_fit(engram_recipe *recipe, engram_grid tokens)
{
    recipe->scales = standardise(tokens);
    engram_grid folded = fold_all(tokens, recipe->scales, engram_whiten_width(recipe));
    engram_grid sketch = fold_all(tokens, recipe->scales, recipe->space.dim);
    recipe->projection = leading_directions(folded, sketch);

    engram_grid coordinates = engram_grid_dots(recipe->projection, folded);
    engram_grid covariance = engram_grid_dots(coordinates, coordinates);
    for (size_t i = 0; i < covariance.n_rows * covariance.width && covariance.numbers; i++)
        covariance.numbers[i] /= (float)tokens.n_rows;
    engram_grid_cholesky(covariance, RIDGE);
    engram_grid_solve_lower(covariance, recipe->projection);

    bool ok = covariance.numbers != NULL;
    engram_grid_free(&folded);
    engram_grid_free(&sketch);
    engram_grid_free(&coordinates);
    engram_grid_free(&covariance);
    return ok;
}

void engram_whiten_apply(const engram_recipe *recipe, const float *mean, float *out)
{
    float folded[MAX_FOLDED];
    size_t width = recipe->projection.width;
    fold(mean, recipe->scales.numbers, recipe->tap.width, folded, width);
    for (size_t i = 0; i < recipe->space.dim; i++)
        out[i] = engram_vector_dot(engram_grid_row(recipe->projection, i), folded, width);
}
