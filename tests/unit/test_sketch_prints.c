#include "support.h"

#include "synthetic_prints.h"

#include "sketch/anchors.h"
#include "sketch/fourier.h"

#include <complex.h>
#include <math.h>

static const engram_digest passage = {{1}};

static engram_print_kind kind_of(const char *text)
{
    engram_print_kind kind;
    assert_ok(engram_print_kind_parse(text, &kind, &test_error));
    return kind;
}

static void a_kind_has_one_name(void **state)
{
    (void)state;
    static const char *const names[][2] = {
        {"whitened", "whitened"},
        {"fourier:v2:f1+f0:all", "fourier"},
        {"fourier:8-24:f2+f1:v1", "fourier:v1:f1+f2:8-24"},
        {"fourier:0-0", "fourier:0-0"},
        {"fourier:v1:f0+f1+f2+f3+f4+f5+f6+f7:255-255",
         "fourier:v1:f0+f1+f2+f3+f4+f5+f6+f7:255-255"},
    };
    for (size_t i = 0; i < ENGRAM_COUNT(names); i++) {
        engram_print_kind kind = kind_of(names[i][0]);
        assert_string_equal(kind.name, names[i][1]);
    }
}

static void a_misspelt_kind_is_explained(void **state)
{
    (void)state;
    static const char *const faults[][2] = {
        {"Whitened", "expected whitened"},   {"whitened:v1", "expected whitened"},
        {"fourier:", "expected a version"},  {"fourier:v3", "v1 and v2"},
        {"fourier:v1:v2", "two versions"},   {"fourier:f8", "f0 to f7"},
        {"fourier:f0:f1", "joined by +"},    {"fourier:f0+", "expected whitened"},
        {"fourier:9-8", "before its first"}, {"fourier:0-99999999999999999999", "expected a"},
        {"fourier:all:1-2", "two bands"},
    };
    engram_print_kind kind;
    for (size_t i = 0; i < ENGRAM_COUNT(faults); i++)
        assert_fails(engram_print_kind_parse(faults[i][0], &kind, &test_error), ENGRAM_ERR_INVALID,
                     faults[i][1]);
}

static engram_status plan(engram_recipe *recipe, const char *text, const engram_caches *caches)
{
    engram_print_kind kind = kind_of(text);
    return engram_recipe_plan(recipe, &kind, caches, &passage, &test_error);
}

static engram_caches uniform_caches(size_t n_layers, size_t width)
{
    engram_caches caches = {.n_layers = n_layers};
    for (size_t i = 0; i < n_layers; i++) caches.widths[0][i] = caches.widths[1][i] = width;
    return caches;
}

enum { WIDTH = 10 };

/* One bin of the transform down some layers, as the paper writes it. */
static void check_bin(const engram_recipe *recipe, const float *mean, const size_t *layers,
                      size_t n, size_t bin, const float *got)
{
    double complex sums[WIDTH] = {0};
    double square = 0;
    for (size_t l = 0; l < n; l++) {
        const float *keys = mean + recipe->tap.offsets[layers[l]];
        double length = 0;
        for (size_t i = 0; i < WIDTH; i++) length = hypot(length, keys[i]);
        for (size_t i = 0; i < WIDTH; i++)
            sums[i] += keys[i] / (recipe->kind.version == 2 ? length : 1) *
                       cexp(-2 * M_PI * I * (double)(bin * l) / (double)n);
    }
    for (size_t i = 0; i < WIDTH; i++) square += pow(cabs(sums[i]), 2);
    for (size_t i = 0; i < WIDTH; i++) require(fabs(got[i] - cabs(sums[i]) / sqrt(square)) < 1e-5);
}

static void fourier_transforms_each_cache_with_the_global_first(void **state)
{
    (void)state;
    static const char *const kinds[] = {"fourier:v1:f0+f2:1-8", "fourier:v2:f0+f2:1-8"};
    static const size_t global[] = {2, 5, 8}, sliding[] = {1, 3, 4, 6, 7};
    engram_caches caches = uniform_caches(10, WIDTH);
    for (size_t i = 0; i < caches.n_layers; i++) caches.sliding[i] = i % 3 != 2;
    engram_recipe recipe = {0};
    for (size_t k = 0; k < ENGRAM_COUNT(kinds); k++) {
        float out[4][WIDTH];
        assert_ok(plan(&recipe, kinds[k], &caches));
        assert_int_equal(recipe.space.dim, 4 * WIDTH);
        assert_int_equal(recipe.tap.last_layer, 8);
        engram_grid mean = synthetic_grid(1, recipe.tap.width, k);
        engram_fourier_apply(&recipe, mean.numbers, (float *)out);
        for (size_t i = 0; i < 2; i++) {
            check_bin(&recipe, mean.numbers, global, 3, 2 * i, out[i]);
            check_bin(&recipe, mean.numbers, sliding, 5, 2 * i, out[2 + i]);
        }
        engram_grid_free(&mean);
    }
    assert_fails(plan(&recipe, "fourier:8-10", &caches), ENGRAM_ERR_INVALID, "layers are 0-9");
    assert_fails(plan(&recipe, "fourier", &(engram_caches){0}), ENGRAM_ERR_UNSUPPORTED, "no keys");
}

/* Channels of very different spreads, which share much, and lie far from 0. */
static engram_grid skewed_tokens(size_t n, size_t width)
{
    engram_grid tokens = synthetic_grid(n, width, 9);
    for (size_t t = 0; t < n; t++) {
        float *row = engram_grid_row(tokens, t), shared = row[0];
        for (size_t i = 0; i < width; i++) row[i] = (row[i] + shared + 3) * (float)(1 + i % 7 * 9);
    }
    return tokens;
}

static void fit(engram_recipe *recipe, size_t n_tokens, engram_buffer *profile)
{
    engram_grid tokens = skewed_tokens(n_tokens, recipe->tap.width);
    assert_ok(engram_recipe_fit(recipe, tokens, profile, &test_error));
    assert_ok(engram_recipe_decode(recipe, profile->data, profile->size, &test_error));
    engram_grid_free(&tokens);
}

enum { N_TOKENS = 2000 };

static void assert_whitens(const engram_recipe *recipe)
{
    engram_grid tokens = skewed_tokens(N_TOKENS, recipe->tap.width);
    double mean[SYNTHETIC_DIM] = {0}, covariance[SYNTHETIC_DIM][SYNTHETIC_DIM] = {0};
    for (size_t t = 0; t < N_TOKENS; t++) {
        float out[SYNTHETIC_DIM];
        engram_recipe_apply(recipe, engram_grid_row(tokens, t), out);
        for (size_t i = 0; i < SYNTHETIC_DIM; i++) {
            mean[i] += out[i] / N_TOKENS;
            for (size_t j = 0; j <= i; j++) covariance[i][j] += out[i] * out[j] / N_TOKENS;
        }
    }
    for (size_t i = 0; i < SYNTHETIC_DIM; i++) {
        require(fabs(mean[i]) < 1e-3);
        require(covariance[i][i] > 0.1 && covariance[i][i] < 1.02); /* the ridge takes some off */
        for (size_t j = 0; j < i; j++) require(fabs(covariance[i][j]) < 0.25);
    }
    engram_grid_free(&tokens);
}

static void fresh_and_golden_profiles_whiten(void **state)
{
    (void)state;
    engram_recipe recipe = {0};
    engram_buffer fresh = {0}, golden = {0};
    assert_ok(synthetic_plan(&recipe, "whitened"));
    fit(&recipe, N_TOKENS, &fresh);
    assert_whitens(&recipe);
    test_golden("fingerprint-profile-v1.bin", &fresh, &golden);
    assert_ok(engram_recipe_decode(&recipe, golden.data, golden.size, &test_error));
    assert_whitens(&recipe);

    assert_ok(synthetic_plan(&recipe, "fourier"));
    assert_fails(engram_recipe_decode(&recipe, golden.data, golden.size, &test_error),
                 ENGRAM_ERR_CORRUPT, "malformed");
    assert_false(engram_recipe_is_whole(&recipe));
    engram_buffer_free(&fresh);
    engram_buffer_free(&golden);
}

static void a_large_model_costs_no_more_to_store(void **state)
{
    (void)state;
    engram_caches caches = uniform_caches(36, 1024);
    engram_recipe recipe = {0};
    engram_buffer bytes = {0};
    assert_ok(plan(&recipe, "whitened", &caches));
    assert_int_equal(recipe.tap.last_layer, 8);
    fit(&recipe, 64, &bytes);
    assert_in_range(bytes.size, 1, 1 << 20);
    assert_ok(
        engram_vector_encode(&recipe.space, &passage, recipe.centre.numbers, &bytes, &test_error));
    assert_in_range(bytes.size, 1, 512);
    engram_recipe_free(&recipe);
    engram_buffer_free(&bytes);
}

static void assert_within_a_step(const float *got, const float *want, size_t n)
{
    for (size_t i = 0; i < n; i++) require(fabsf(got[i] - want[i]) <= 1.001F / INT8_MAX);
}

static void a_golden_vector_is_read_only_as_its_passages(void **state)
{
    (void)state;
    engram_grid vector = synthetic_grid(1, SYNTHETIC_DIM, 1);
    engram_buffer fresh = {0}, golden = {0};
    float got[SYNTHETIC_DIM];
    assert_ok(
        engram_vector_encode(&synthetic_space, &passage, vector.numbers, &fresh, &test_error));
    test_golden("vector-v1.bin", &fresh, &golden);
    assert_memory_equal(fresh.data, golden.data, golden.size);
    assert_ok(engram_vector_decode(&synthetic_space, &passage, golden.data, golden.size, got,
                                   &test_error));
    assert_within_a_step(got, vector.numbers, SYNTHETIC_DIM);

    engram_vector_space narrower = {synthetic_space.name, SYNTHETIC_DIM - 1};
    assert_fails(
        engram_vector_decode(&narrower, &passage, golden.data, golden.size, got, &test_error),
        ENGRAM_ERR_CORRUPT, "malformed");
    assert_fails(engram_vector_decode(&synthetic_space, &narrower.name, golden.data, golden.size,
                                      got, &test_error),
                 ENGRAM_ERR_CORRUPT, "other text");

    vector.numbers[3] = NAN;
    assert_ok(
        engram_vector_encode(&synthetic_space, &passage, vector.numbers, &fresh, &test_error));
    assert_ok(
        engram_vector_decode(&synthetic_space, &passage, fresh.data, fresh.size, got, &test_error));
    for (size_t i = 0; i < SYNTHETIC_DIM; i++) require(got[i] == 0);
    engram_grid_free(&vector);
    engram_buffer_free(&fresh);
    engram_buffer_free(&golden);
}

/* Their key holds the digest of the anchor texts, so this also fails if those are edited. */
static void golden_anchors_are_read(void **state)
{
    (void)state;
    engram_grid anchors = synthetic_grid(5, SYNTHETIC_DIM, 2), got;
    engram_buffer fresh = {0}, golden = {0};
    assert_ok(engram_anchors_encode(&synthetic_space, anchors, &fresh, &test_error));
    assert_int_equal(engram_n_anchors(), 1875); /* the rows of every exported file */
    test_golden("anchors-v1.bin", &fresh, &golden);
    assert_ok(engram_anchors_decode(&synthetic_space, golden.data, golden.size, &got, &test_error));
    assert_int_equal(got.n_rows, 5);
    assert_within_a_step(got.numbers, anchors.numbers, got.n_rows * got.width);
    assert_int_equal(engram_n_anchors(), 1875);
    engram_grid_free(&anchors);
    engram_grid_free(&got);
    engram_buffer_free(&fresh);
    engram_buffer_free(&golden);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_kind_has_one_name),
        cmocka_unit_test(a_misspelt_kind_is_explained),
        cmocka_unit_test(fourier_transforms_each_cache_with_the_global_first),
        cmocka_unit_test(fresh_and_golden_profiles_whiten),
        cmocka_unit_test(a_large_model_costs_no_more_to_store),
        cmocka_unit_test(a_golden_vector_is_read_only_as_its_passages),
        cmocka_unit_test(golden_anchors_are_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
