#include "sketch/recipe.h"

#include "sketch/anchors.h"
#include "sketch/fourier.h"
#include "sketch/linear.h"
#include "sketch/survey.h"
#include "sketch/whiten.h"

#include <math.h>

static const engram_kind profile_kind = {{'E', 'F', 'P', 'R'}, 1, "the fingerprints' profile"};

enum { N_FOURIER_TEXTS = 8 }; /* only a centre is fitted, and every layer has to run */

const char *engram_recipe_text(const engram_print_kind *kind, size_t i)
{
    if (kind->fourier && i >= N_FOURIER_TEXTS) return NULL;
    if (i < ENGRAM_N_SAMPLES) return engram_samples[i].passage;
    i -= ENGRAM_N_SAMPLES;
    return i < ENGRAM_N_ANCHOR_TEXTS ? engram_anchor_texts[i] : NULL;
}

static engram_digest name_space(const engram_recipe *recipe, const engram_digest *reading)
{
    const engram_print_kind *kind = &recipe->kind;
    engram_digest name = engram_digest_chain(reading, kind->name, strlen(kind->name));
    uint32_t layout[1 + 2 * ENGRAM_MAX_LAYERS] = {profile_kind.version}, *end = layout + 1;
    for (size_t layer = 0; layer <= recipe->tap.last_layer; layer++) {
        *end++ = (uint32_t)recipe->tap.offsets[layer];
        *end++ = (uint32_t)recipe->tap.widths[layer];
    }
    name = engram_digest_chain(&name, layout, (size_t)(end - layout) * sizeof *end);
    const char *text = NULL;
    for (size_t i = 0; (text = engram_recipe_text(kind, i)); i++)
        name = engram_digest_chain(&name, text, strlen(text));
    return name;
}

engram_status engram_recipe_plan(engram_recipe *recipe, const engram_print_kind *kind,
                                 const engram_caches *caches, const engram_digest *reading,
                                 engram_error *err)
{
    engram_status st = ENGRAM_OK;
    engram_recipe_free(recipe);
    recipe->kind = *kind;
    if (kind->fourier)
        st = engram_fourier_plan(recipe, caches, err);
    else
        engram_whiten_plan(recipe, caches);
    if (st == ENGRAM_OK && recipe->space.dim == 0)
        st = engram_fail(err, ENGRAM_ERR_UNSUPPORTED,
                         "this model caches no %s to take %s fingerprints from",
                         kind->fourier ? "keys" : "values", kind->name);
    if (st == ENGRAM_OK)
        recipe->space.name = name_space(recipe, reading);
    else
        engram_recipe_free(recipe);
    return st;
}

static void apply_uncentred(const engram_recipe *recipe, const float *mean, float *out)
{
    (recipe->kind.fourier ? engram_fourier_apply : engram_whiten_apply)(recipe, mean, out);
}

void engram_recipe_apply(const engram_recipe *recipe, const float *mean, float *out)
{
    apply_uncentred(recipe, mean, out);
    engram_vector_add(out, -1, recipe->centre.numbers, recipe->space.dim);
}

static engram_grid find_centre(const engram_recipe *recipe, engram_grid means)
{
    engram_grid prints = means.numbers ? engram_grid_new(means.n_rows, recipe->space.dim) : means;
    for (size_t i = 0; prints.numbers && i < means.n_rows; i++)
        apply_uncentred(recipe, engram_grid_row(means, i), engram_grid_row(prints, i));
    engram_grid centre = engram_grid_mean(prints);
    engram_grid_free(&prints);
    return centre;
}

static bool all_finite(engram_grid grid)
{
    for (size_t i = 0; i < grid.n_rows * grid.width; i++)
        if (!isfinite(grid.numbers[i])) return false;
    return true;
}

static engram_status encode(const engram_recipe *recipe, engram_buffer *out, engram_error *err)
{
    engram_seal_start(out, &profile_kind, &recipe->space.name);
    engram_buffer_put_u32(out, (uint32_t)recipe->tap.width);
    engram_buffer_put_u32(out, (uint32_t)recipe->space.dim);
    for (size_t i = 0; i < recipe->scales.width; i++)
        engram_buffer_put_f32(out, recipe->scales.numbers[i]);
    for (size_t i = 0; i < recipe->projection.n_rows; i++)
        engram_vector_put(out, engram_grid_row(recipe->projection, i), recipe->projection.width);
    engram_buffer_put(out, recipe->centre.numbers, recipe->space.dim * sizeof(float));
    return engram_seal_finish(out, err);
}

static void read_floats(engram_reader *r, engram_grid *out, size_t n)
{
    *out = engram_grid_new(1, n);
    if (!out->numbers) return;
    engram_read_bytes(r, out->numbers, n * sizeof(float));
    r->failed |= !all_finite(*out);
}

/* The centre is taken with the projection as it will be stored, since it is far from 0. */
static void round_rows(engram_grid rows)
{
    for (size_t i = 0; i < rows.n_rows; i++)
        engram_vector_round(engram_grid_row(rows, i), rows.width);
}

engram_status engram_recipe_fit(const engram_recipe *plan, engram_grid taps, engram_buffer *out,
                                engram_error *err)
{
    if (!all_finite(taps))
        return engram_fail(err, ENGRAM_ERR_MODEL,
                           "the model's KV holds numbers that are not finite");
    engram_recipe recipe = *plan;
    engram_grid mean = engram_grid_mean(taps);
    if (plan->kind.fourier) {
        recipe.centre = find_centre(&recipe, taps);
    } else if (engram_whiten_fit(&recipe, taps)) {
        round_rows(recipe.projection);
        recipe.centre = find_centre(&recipe, mean);
    }
    engram_status st = recipe.centre.numbers ? encode(&recipe, out, err) : engram_fail_nomem(err);
    engram_grid_free(&mean);
    engram_recipe_free(&recipe);
    return st;
}

static void unfit(engram_recipe *recipe)
{
    engram_grid_free(&recipe->scales);
    engram_grid_free(&recipe->projection);
    engram_grid_free(&recipe->centre);
}

engram_status engram_recipe_decode(engram_recipe *recipe, const void *bytes, size_t size,
                                   engram_error *err)
{
    engram_reader r;
    engram_status st = engram_seal_open(bytes, size, &profile_kind, &recipe->space.name, &r, err);
    if (st != ENGRAM_OK) return st;

    unfit(recipe);
    bool whitened = !recipe->kind.fourier;
    engram_grid rows =
        engram_grid_new(whitened ? recipe->space.dim : 0, engram_whiten_width(recipe));
    engram_expect_u32(&r, recipe->tap.width);
    engram_expect_u32(&r, recipe->space.dim);
    read_floats(&r, &recipe->scales, whitened ? recipe->tap.width : 0);
    for (size_t i = 0; rows.numbers && i < rows.n_rows; i++)
        engram_vector_read(&r, engram_grid_row(rows, i), rows.width);
    recipe->projection = rows;
    read_floats(&r, &recipe->centre, recipe->space.dim);

    if (!recipe->scales.numbers || !rows.numbers || !recipe->centre.numbers)
        st = engram_fail_nomem(err);
    else if (!engram_reader_done(&r))
        st = engram_fail_malformed(err, &profile_kind);
    if (st != ENGRAM_OK) unfit(recipe);
    return st;
}

void engram_recipe_free(engram_recipe *recipe)
{
    unfit(recipe);
    *recipe = (engram_recipe){0};
}
