#include "support.h"

#include "recall/album.h"

#include <math.h>

enum { DIM = 128 };

/* A passage is its seed's vector, plus noise. */
static void add(engram_album *album, int64_t document, uint64_t seed, size_t n_passages,
                float noise)
{
    uint64_t noise_seed = (uint64_t)document << 32;
    for (size_t p = 0; p < n_passages; p++) {
        float vector[DIM];
        for (size_t i = 0; i < DIM; i++)
            vector[i] = test_gaussian(&seed) + noise * test_gaussian(&noise_seed);
        assert_ok(engram_album_add(album, document, vector, false, &test_error));
    }
}

static void add_strangers(engram_album *album, int64_t first, int64_t n)
{
    for (int64_t d = first; d < first + n; d++) add(album, d, (uint64_t)d, 1 + (size_t)d % 3, 0);
}

static void the_nearest_are_those_of_an_exhaustive_comparison(void **state)
{
    (void)state;
    engram_album album = {.dim = DIM};
    engram_buffer found = {0};
    add(&album, 1, 1, 200, 0);
    add_strangers(&album, 1000, 500);
    add(&album, 2, 1, 100, 0);    /* its first half */
    add(&album, 3, 1, 200, 0.5F); /* a rewriting */
    add(&album, 4, 1, 200, 0);    /* a copy */
    assert_ok(engram_album_close(&album, 1, ENGRAM_VEC_SCAN, 1, &test_error));
    assert_ok(engram_album_nearest(&album, 0, 3, &found, &test_error));

    const engram_likeness *best = found.data;
    const float want[] = {1, 1 / sqrtf(1.25F), 0.8F};
    assert_int_equal(found.size, 3 * sizeof *best);
    for (size_t i = 0; i < 3; i++) {
        assert_int_equal(engram_album_sheet(&album, best[i].sheet)->document, 4 - i);
        require(fabsf(best[i].score - want[i]) < 0.02F);
    }
    for (size_t sheet = 1; sheet <= 500; sheet += 50)
        require(engram_album_likeness(&album, 0, sheet) < 0.2F);
    engram_buffer_free(&found);
    engram_album_free(&album);
}

static void a_repetitive_document_does_not_crowd_out_the_rest(void **state)
{
    (void)state;
    engram_album album = {.dim = DIM};
    engram_buffer found = {0};
    add(&album, 1, 1, 1, 0);
    for (size_t i = 0; i < 300; i++) add(&album, 2, 1, 1, 0);
    add_strangers(&album, 1000, 20);
    assert_ok(engram_album_close(&album, 1, ENGRAM_VEC_SCAN, 1, &test_error));
    assert_ok(engram_album_nearest(&album, 0, SIZE_MAX, &found, &test_error));
    assert_int_equal(found.size, 21 * sizeof(engram_likeness));
    engram_buffer_free(&found);
    engram_album_free(&album);
}

static void all_copies_join_their_first(void **state)
{
    (void)state;
    enum { N_STRANGERS = 400, N_COPIES = 60, N = 2 + N_STRANGERS + N_COPIES + 2 };
    engram_album album = {.dim = DIM};
    add(&album, 1, 1, 1, 0);
    add(&album, 2, 2, 90, 0);
    add_strangers(&album, 1000, N_STRANGERS);
    for (int64_t i = 0; i < N_COPIES; i++) add(&album, 100 + i, 1, 1, i % 2 ? 0.1F : 0);
    add(&album, 3, 2, 30, 0); /* a third of a document is not its duplicate */
    add(&album, 4, 2, 90, 0.1F);

    engram_likeness originals[N];
    assert_ok(engram_album_close(&album, 0, ENGRAM_VEC_SCAN, 1, &test_error));
    assert_ok(engram_album_duplicates(&album, 0.9F, NULL, originals, &test_error));
    for (size_t i = 0; i < N - 1; i++) {
        int64_t document = engram_album_sheet(&album, i)->document;
        assert_int_equal(originals[i].sheet, document >= 100 && document < 1000 ? 0 : i);
    }
    assert_int_equal(originals[N - 1].sheet, 1);
    engram_album_free(&album);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_nearest_are_those_of_an_exhaustive_comparison),
        cmocka_unit_test(a_repetitive_document_does_not_crowd_out_the_rest),
        cmocka_unit_test(all_copies_join_their_first),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
