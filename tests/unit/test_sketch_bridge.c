#include "support.h"

#include "synthetic_prints.h"

#include "sketch/bridge.h"

#include <math.h>

enum { N_ANCHORS = 400, FROM = 16, TO = 24 };

/* Another model's view of the same texts: turned into more dimensions, larger, and off centre. */
static engram_grid other_view(engram_grid rows)
{
    engram_grid axes = synthetic_grid(FROM, TO, 3);
    engram_grid_orthonormalise(axes);
    engram_grid turn = engram_grid_transposed(axes), out = engram_grid_dots(rows, turn);
    for (size_t i = 0; i < out.n_rows * TO; i++) out.numbers[i] = 3 * out.numbers[i] + 5;
    engram_grid_free(&axes);
    engram_grid_free(&turn);
    return out;
}

static void ridge_maps_vectors_that_it_has_not_seen(void **state)
{
    (void)state;
    engram_grid from = synthetic_grid(N_ANCHORS, FROM, 1), to = other_view(from);
    engram_grid unseen = synthetic_grid(10, FROM, 2), want = other_view(unseen);
    engram_bridge bridge = {0};
    assert_ok(engram_bridge_fit(&bridge, ENGRAM_BRIDGE_RIDGE, from, to, &test_error));
    for (size_t row = 0; row < unseen.n_rows; row++) {
        float got[TO];
        engram_bridge_cross(&bridge, engram_grid_row(unseen, row), got);
        /* The numbers have a spread of 3, and the ridge bends them by a few hundredths of it. */
        for (size_t i = 0; i < TO; i++)
            require(fabsf(got[i] - engram_grid_row(want, row)[i]) < 0.3F);
    }
    assert_fails(engram_bridge_fit(&bridge, ENGRAM_BRIDGE_FCDB, from, to, &test_error),
                 ENGRAM_ERR_UNSUPPORTED, "16 and 24");
    assert_fails(engram_bridge_fit(&bridge, ENGRAM_BRIDGE_RIDGE, from, want, &test_error),
                 ENGRAM_ERR_CORRUPT, "400 anchors");
    engram_grid_free(&from);
    engram_grid_free(&to);
    engram_grid_free(&unseen);
    engram_grid_free(&want);
}

/* The first six axes vary most, so the basis is all the others. */
static void fcdb_gates_the_leading_directions(void **state)
{
    (void)state;
    engram_grid sides[] = {synthetic_grid(N_ANCHORS, FROM, 1), synthetic_grid(N_ANCHORS, FROM, 2)};
    for (size_t side = 0; side < 2; side++)
        for (size_t row = 0; row < N_ANCHORS; row++)
            for (size_t i = 0; i < 6; i++) engram_grid_row(sides[side], row)[i] *= 50;
    engram_bridge bridge = {0};
    assert_ok(engram_bridge_fit(&bridge, ENGRAM_BRIDGE_FCDB, sides[0], sides[1], &test_error));
    for (size_t i = 0; i < FROM; i++)
        for (size_t j = 0; j < FROM; j++)
            require(fabsf(engram_grid_row(bridge.map, i)[j] - (float)(i == j && i >= 6)) < 0.02F);
    engram_bridge_free(&bridge);
    engram_grid_free(&sides[0]);
    engram_grid_free(&sides[1]);
}

static void anchors_that_are_all_alike_give_finite_vectors(void **state)
{
    (void)state;
    engram_grid zeros = engram_grid_new(N_ANCHORS, FROM), vector = synthetic_grid(1, FROM, 1);
    engram_bridge bridge = {0};
    for (engram_bridge_method m = ENGRAM_BRIDGE_RIDGE; m <= ENGRAM_BRIDGE_FCDB; m++) {
        float got[FROM];
        assert_ok(engram_bridge_fit(&bridge, m, zeros, zeros, &test_error));
        engram_bridge_cross(&bridge, vector.numbers, got);
        for (size_t i = 0; i < FROM; i++) require(isfinite(got[i]));
    }
    engram_bridge_free(&bridge);
    engram_grid_free(&zeros);
    engram_grid_free(&vector);
}

static void kinds_are_named(void **state)
{
    (void)state;
    engram_bridge_kind kind;
    assert_ok(engram_bridge_kind_parse("passages", &kind, &test_error));
    require(kind.method == ENGRAM_BRIDGE_RIDGE && kind.on_passages);
    assert_ok(engram_bridge_kind_parse("fcdb", &kind, &test_error));
    require(kind.method == ENGRAM_BRIDGE_FCDB && !kind.on_passages);
    assert_fails(engram_bridge_kind_parse("none", &kind, &test_error), ENGRAM_ERR_INVALID,
                 "ridge, passages or fcdb");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ridge_maps_vectors_that_it_has_not_seen),
        cmocka_unit_test(fcdb_gates_the_leading_directions),
        cmocka_unit_test(anchors_that_are_all_alike_give_finite_vectors),
        cmocka_unit_test(kinds_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
