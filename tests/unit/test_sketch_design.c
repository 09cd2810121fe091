#include "support.h"
#include "synthetic.h"

#include "sketch/design.h"

#include <math.h>

enum { N_TOKENS = 400 };

typedef struct {
    engram_state state;
    engram_census census;
} subject;

static void count(subject *s)
{
    require(engram_census_take(&s->census, &s->state, 1));
    for (size_t i = 0; i < s->census.heads.n_channels; i++) s->census.weights[i] = 1;
}

static void release(subject *s, engram_codebook *book)
{
    engram_codebook_free(book);
    engram_census_free(&s->census);
    engram_state_free(&s->state);
}

static void each_quadrupling_of_a_heads_cost_earns_a_bit(void **state)
{
    (void)state;
    subject s;
    assert_ok(synthetic_state(&s.state, N_TOKENS, false, 1));
    count(&s);
    const engram_heads *heads = &s.census.heads;
    for (size_t i = 0; i < heads->all[1].dim; i++) s.census.weights[heads->all[1].channel + i] = 16;
    engram_codebook *book = engram_design_hadamard(&s.census);
    require(book);

    float before = INFINITY;
    for (size_t mean = ENGRAM_MIN_BITS; mean <= ENGRAM_MAX_BITS; mean++) {
        float cost = engram_design_allot_bits(book, &s.census, (float)mean);
        size_t total = 0;
        for (size_t h = 0; h < heads->n; h++) total += book->bits[h] * heads->all[h].dim;
        assert_true(cost > 0 && cost < before / 2);
        assert_in_range(total, mean * heads->n_channels - 36, mean * heads->n_channels);
        if (mean == 4) assert_in_range(book->bits[1] - book->bits[0], 2, 3);
        before = cost;
    }
    release(&s, book);
}

/* The last layer's last key channel is not turned by RoPE. */
static void a_huge_channel_with_a_tiny_weight_costs_nothing(void **state)
{
    (void)state;
    float costs[2];
    for (size_t odd = 0; odd < 2; odd++) {
        subject s;
        float factor = odd ? 100 : 1;
        assert_ok(synthetic_state(&s.state, N_TOKENS, false, 2));
        for (size_t token = 0; token < N_TOKENS; token++) {
            engram_half *x = engram_state_keys(&s.state, 1, token) + 35;
            *x = engram_half_from_float((engram_half_to_float(*x) + 9) * factor);
        }
        count(&s);
        size_t channel = s.census.heads.all[s.census.heads.starts[1]].channel + 35;
        s.census.weights[channel] = 1 / (factor * factor);
        engram_codebook *book = engram_design_hadamard(&s.census);
        require(book);
        costs[odd] = engram_design_allot_bits(book, &s.census, 4);
        assert_true(fabsf(book->means[channel] / factor - 9) < 0.2F);
        release(&s, book);
    }
    assert_true(fabsf(costs[1] / costs[0] - 1) < 0.01F);
}

static void the_cold_basis_finds_what_channels_share(void **state)
{
    (void)state;
    subject s;
    uint64_t seed = 3;
    assert_ok(synthetic_state(&s.state, N_TOKENS, false, 3));
    for (size_t token = 0; token < N_TOKENS; token++) {
        engram_half values[36];
        float common = 8 * synthetic_number(&seed);
        for (size_t i = 0; i < 36; i++)
            values[i] = engram_half_from_float(common + synthetic_number(&seed));
        engram_state_put_values(&s.state, 1, token, 1, values);
    }
    count(&s);
    engram_codebook *book = engram_design_cold(&s.census, 2);
    require(book);
    size_t first = book->heads.all[book->heads.n - 1].channel;
    assert_true(book->deviations[first] > 20 * book->deviations[first + 1]);
    for (size_t i = 0; i < 36; i++) {
        assert_true(fabsf(fabsf(book->basis[first + i][0]) - 1 / 6.0F) < 0.01F);
        for (size_t j = 0; j < 36; j++) {
            float dot = 0;
            for (size_t k = 0; k < 36; k++)
                dot += book->basis[first + i][k] * book->basis[first + j][k];
            assert_true(fabsf(dot - (float)(i == j)) < 1e-4F);
        }
    }
    release(&s, book);
}

/* A sealed codebook has to open again, whatever the model did. */
static void a_census_of_nonsense_still_gives_sound_codebooks(void **state)
{
    (void)state;
    const float weights[] = {0, NAN, INFINITY, 1e-38F, 1e38F};
    const engram_digest key = {0};
    for (size_t i = 0; i < 2 * ENGRAM_COUNT(weights); i++) {
        subject s;
        assert_ok(synthetic_state(&s.state, 3, false, 4));
        memset(s.state.keys[1], 0, sizeof(engram_half[3][36]));
        count(&s);
        for (size_t j = 0; j < s.census.heads.n_channels; j += 2)
            s.census.weights[j] = weights[i / 2];
        engram_census_temper(&s.census);
        engram_codebook *opened = NULL;
        engram_codebook *book =
            i % 2 ? engram_design_cold(&s.census, 1) : engram_design_hadamard(&s.census);
        require(book);
        if (book->bits) assert_false(engram_design_allot_bits(book, &s.census, 4) < 0);
        assert_ok(engram_codebook_seal(book, s.state.geometry, &key, &test_error));
        assert_ok(engram_codebook_open(book->bytes.data, book->bytes.size, s.state.geometry, &key,
                                       &opened, &test_error));
        engram_codebook_free(opened);
        release(&s, book);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_quadrupling_of_a_heads_cost_earns_a_bit),
        cmocka_unit_test(a_huge_channel_with_a_tiny_weight_costs_nothing),
        cmocka_unit_test(the_cold_basis_finds_what_channels_share),
        cmocka_unit_test(a_census_of_nonsense_still_gives_sound_codebooks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
