#include "support.h"
#include "synthetic.h"

#include "kv/drift.h"
#include "kv/rope.h"

#include <math.h>

static const engram_digest key = {{1, 2, 3}};

enum { N_SLOPES = 2 * (20 + 12) + 36 + 36, READ_AT = 5 };

/* Numbers reach about 8, where f16 has steps of 1/128. */
#define ROUNDING 0.01F

static float planted(size_t index)
{
    return (float)(index % 17) / 16 - 0.5F;
}

static engram_drift planted_drift(void)
{
    engram_drift drift;
    assert_ok(engram_drift_init(&drift, synthetic_geometry(), &test_error));
    for (size_t i = 0; i < N_SLOPES; i++) drift.slopes[i] = planted(i);
    return drift;
}

/* One token of a model that has just the planted drift, as read at `position`. */
static void put_token(const engram_state *state, size_t token, size_t position, float drifted)
{
    const engram_geometry *geometry = state->geometry;
    engram_rotor rotor;
    require(engram_rotor_init(&rotor, geometry, position, 1, ENGRAM_ROPE_APPLY));
    uint64_t seed = token;
    for (size_t layer = 0, slope = 0; layer < geometry->n_layers; layer++) {
        const engram_layer *shape = &geometry->layers[layer];
        size_t n_keys = engram_key_width(shape), n = n_keys + engram_value_width(shape);
        float numbers[N_SLOPES] = {0};
        engram_half halves[N_SLOPES];
        for (size_t i = 0; i < n; i++)
            numbers[i] = synthetic_number(&seed) + drifted * planted(slope++);
        for (size_t at = 0; at < n_keys; at += shape->key_dim)
            engram_rotor_turn(&rotor, layer, 0, numbers + at);
        for (size_t i = 0; i < n; i++) halves[i] = engram_half_from_float(numbers[i]);
        memcpy(engram_state_keys(state, layer, token), halves, n_keys * sizeof *halves);
        engram_state_put_values(state, layer, token, 1, halves + n_keys);
    }
    engram_rotor_free(&rotor);
}

/* Tokens from `first` on, each with the drift of its origin, or if that is NULL, of its place. */
static engram_state state_at(size_t first, size_t n, const size_t *origins, bool transposed)
{
    engram_state state;
    assert_ok(engram_state_create(&state, synthetic_geometry(), n, transposed, &test_error));
    state.first_position = first;
    for (size_t i = 0; i < n; i++)
        put_token(&state, i, first + i, logf((float)(origins ? origins[i] : first + i) + 1));
    return state;
}

static float largest_difference(const engram_state *a, const engram_state *b, size_t token)
{
    float largest = 0;
    for (size_t layer = 0; layer < a->geometry->n_layers; layer++) {
        const engram_layer *shape = &a->geometry->layers[layer];
        const engram_half *p = engram_state_keys(a, layer, token);
        const engram_half *q = engram_state_keys(b, layer, token);
        for (size_t i = 0; i < engram_key_width(shape); i++)
            largest =
                fmaxf(largest, fabsf(engram_half_to_float(p[i]) - engram_half_to_float(q[i])));
        for (size_t i = 0; i < engram_value_width(shape); i++)
            largest =
                fmaxf(largest, fabsf(engram_half_to_float(engram_state_value(a, layer, token, i)) -
                                     engram_half_to_float(engram_state_value(b, layer, token, i))));
    }
    return largest;
}

static void the_fit_finds_a_planted_drift_despite_an_overflow(void **state)
{
    (void)state;
    static const size_t places[] = {READ_AT, 40, 700, 90};
    engram_drift drift;
    assert_ok(engram_drift_init(&drift, synthetic_geometry(), &test_error));
    for (size_t i = 0; i < ENGRAM_COUNT(places); i++) {
        engram_state alone = state_at(READ_AT, 30, NULL, false);
        engram_state after = state_at(places[i], 30, NULL, i % 2);
        if (i == 2) *engram_state_keys(&after, 0, 7) = engram_half_from_float(INFINITY);
        assert_ok(engram_drift_observe(&drift, &alone, &after, &test_error));
        engram_state_free(&alone);
        engram_state_free(&after);
    }
    for (size_t i = 0; i < N_SLOPES; i++) require(fabsf(drift.slopes[i] - planted(i)) < 0.002F);
    engram_drift_free(&drift);
}

/* Transposed values are corrected in parts, so there are more tokens than one part has. */
static void a_splice_becomes_what_reading_in_order_would_give(void **state)
{
    (void)state;
    enum { PASSAGE = 400, N = READ_AT + 4 * PASSAGE };
    size_t origins[N];
    for (size_t i = 0; i < N; i++) origins[i] = i < READ_AT ? i : READ_AT + (i - READ_AT) % PASSAGE;

    engram_drift drift = planted_drift();
    for (uint32_t transposed = 0; transposed < 2; transposed++) {
        engram_state want = state_at(0, N, NULL, false), got = state_at(0, N, origins, transposed);
        require(largest_difference(&want, &got, N - 1) > 0.5F);
        assert_ok(engram_drift_apply(&drift, &got, origins, 1 + transposed, &test_error));
        for (size_t i = 0; i < N; i++)
            require(largest_difference(&want, &got, i) <= (origins[i] == i ? 0 : ROUNDING));
        engram_state_free(&want);
        engram_state_free(&got);
    }
    engram_drift_free(&drift);
}

static engram_status decode(const engram_buffer *bytes, const engram_geometry *geometry,
                            engram_drift *out)
{
    return engram_drift_decode(bytes->data, bytes->size, &key, geometry, out, &test_error);
}

static void the_golden_file_is_read_and_written(void **state)
{
    (void)state;
    engram_drift drift = planted_drift(), read;
    engram_buffer fresh = {0}, golden = {0};
    assert_ok(engram_drift_encode(&drift, &key, &fresh, &test_error));
    test_golden("drift-v1.bin", &fresh, &golden);
    assert_int_equal(fresh.size, golden.size);
    assert_memory_equal(fresh.data, golden.data, golden.size);
    assert_ok(decode(&golden, synthetic_geometry(), &read));
    assert_memory_equal(read.slopes, drift.slopes, N_SLOPES * sizeof(float));
    engram_drift_free(&read);
    engram_drift_free(&drift);
    engram_buffer_free(&fresh);
    engram_buffer_free(&golden);
}

static void a_drift_that_makes_no_sense_is_refused(void **state)
{
    (void)state;
    engram_drift drift = planted_drift(), read;
    engram_buffer bytes = {0};
    engram_geometry other = *synthetic_geometry();
    other.n_layers = 1;
    assert_ok(engram_drift_encode(&drift, &key, &bytes, &test_error));
    assert_fails(decode(&bytes, &other, &read), ENGRAM_ERR_CORRUPT, "malformed");

    engram_buffer_truncate(&bytes, bytes.size - 1);
    assert_ok(engram_seal_finish(&bytes, &test_error));
    assert_fails(decode(&bytes, drift.geometry, &read), ENGRAM_ERR_CORRUPT, "malformed");

    drift.slopes[3] = NAN;
    assert_ok(engram_drift_encode(&drift, &key, &bytes, &test_error));
    assert_fails(decode(&bytes, drift.geometry, &read), ENGRAM_ERR_CORRUPT, "malformed");
    engram_drift_free(&drift);
    engram_buffer_free(&bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_fit_finds_a_planted_drift_despite_an_overflow),
        cmocka_unit_test(a_splice_becomes_what_reading_in_order_would_give),
        cmocka_unit_test(the_golden_file_is_read_and_written),
        cmocka_unit_test(a_drift_that_makes_no_sense_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
