#include "support.h"

#include "base/file.h"
#include "base/half.h"
#include "base/parallel.h"
#include "base/seal.h"
#include "base/utf8.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

static const engram_kind kind = {{'T', 'E', 'S', 'T'}, 1, "entry"};

static void digests_are_sha256(void **state)
{
    (void)state;
    engram_digest digest = engram_digest_of("abc", 3), parsed;
    engram_hex hex = engram_digest_hex(&digest);
    assert_string_equal(hex.text,
                        "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
    assert_true(engram_digest_parse(hex.text, &parsed) && engram_digest_equal(&digest, &parsed));
    assert_false(engram_digest_parse(hex.text + 1, &parsed));
}

static void a_seal_notices_any_flipped_bit_or_cut(void **state)
{
    (void)state;
    engram_digest key = engram_digest_of("key", 3), other = engram_digest_of("other", 5);
    engram_buffer entry = {0};
    engram_reader r;
    engram_seal_start(&entry, &kind, &key);
    engram_buffer_put_u64(&entry, 0x0102030405060708);
    assert_ok(engram_seal_finish(&entry, &test_error));
    assert_ok(engram_seal_open(entry.data, entry.size, &kind, &key, &r, &test_error));
    assert_int_equal(engram_read_u64(&r), 0x0102030405060708);
    assert_true(engram_reader_done(&r));

    assert_fails(engram_seal_open(entry.data, entry.size, &kind, &other, &r, &test_error),
                 ENGRAM_ERR_CORRUPT, "another model");
    for (size_t bit = 0; bit < 8 * entry.size; bit++) {
        uint8_t *byte = (uint8_t *)entry.data + bit / 8, mask = (uint8_t)(1U << bit % 8);
        *byte ^= mask;
        assert_fails(engram_seal_open(entry.data, entry.size, &kind, &key, &r, &test_error),
                     ENGRAM_ERR_CORRUPT, "entry");
        *byte ^= mask;
        assert_fails(engram_seal_open(entry.data, bit / 8, &kind, &key, &r, &test_error),
                     ENGRAM_ERR_CORRUPT, "entry");
    }
    engram_buffer_free(&entry);
}

static void a_reader_refuses_sizes_that_wrap(void **state)
{
    (void)state;
    engram_reader r = {(const uint8_t *)"12345678", 8, false};
    assert_null(engram_take(&r, UINT64_MAX / 2 + 2, 2));
    assert_int_equal(engram_read_u32(&r), 0); /* and the failure sticks */
}

static void halves_round_to_nearest_even(void **state)
{
    (void)state;
    for (uint32_t h = 0; h < 0x7BFF; h++) {
        float low = engram_half_to_float((engram_half)h),
              high = engram_half_to_float((engram_half)(h + 1));
        float middle = (low + high) / 2;
        assert_int_equal(engram_half_from_float(-low), h | 0x8000);
        assert_int_equal(engram_half_from_float(nextafterf(middle, 0)), h);
        assert_int_equal(engram_half_from_float(middle), h + h % 2);
        assert_int_equal(engram_half_from_float(nextafterf(middle, INFINITY)), h + 1);
    }
    assert_true(engram_half_to_float(0x3C00) == 1 && engram_half_to_float(1) == 0x1p-24F);
    assert_int_equal(engram_half_from_float(65520), 0x7C00);
    assert_true(isnan(engram_half_to_float(engram_half_from_float(NAN))));
}

static void utf8_is_cut_and_mended_between_characters(void **state)
{
    (void)state;
    char text[] = "a\xE2\x82\xAC\xFF\xC0\x80z";
    const size_t whole[] = {0, 1, 1, 1, 4};
    for (size_t n = 0; n < ENGRAM_COUNT(whole); n++)
        assert_int_equal(engram_utf8_whole(text, n), whole[n]);
    engram_utf8_scrub(text, strlen(text));
    assert_string_equal(text, "a\xE2\x82\xAC???z");
}

static void assert_resolves(const char *folder, const char *given, bool follow,
                            const char *expected)
{
    char *path = NULL;
    assert_ok(engram_path_resolve(test_path(folder, given), follow, &path, &test_error));
    assert_string_equal(path, test_path(folder, expected));
    free(path);
}

static void paths_resolve_as_far_as_they_exist(void **state)
{
    test_write(*state, "real/file", "x", 1);
    require(symlink("real", test_path(*state, "link")) == 0);
    assert_resolves(*state, "link/file", false, "real/file");
    assert_resolves(*state, "link/gone/too/", true, "real/gone/too");
    assert_resolves(*state, "real/../link", false, "link");
    assert_resolves(*state, "link", true, "real");
    assert_resolves(*state, "real/.", false, "real");
    assert_resolves(*state, "real/../link/../real/", false, "real");
}

static void reading_a_file_stops_at_its_limit(void **state)
{
    engram_buffer bytes = {0};
    test_write(*state, "file", "12345", 5);
    assert_fails(engram_file_read(test_path(*state, "file"), 4, &bytes, &test_error),
                 ENGRAM_ERR_LIMIT, "4 bytes");
    assert_fails(engram_file_read("/dev/zero", 4, &bytes, &test_error), ENGRAM_ERR_LIMIT,
                 "4 bytes");
    engram_buffer_free(&bytes);
    assert_ok(engram_file_read(test_path(*state, "file"), 5, &bytes, &test_error));
    assert_string_equal(bytes.data, "12345");
    engram_buffer_free(&bytes);
}

static bool count_visit(void *visits, size_t index)
{
    ((int *)visits)[index]++;
    return index != 70;
}

static void parallel_tasks_each_run_once(void **state)
{
    (void)state;
    int visits[100] = {0};
    assert_true(engram_parallel(4, 50, count_visit, visits));
    assert_false(engram_parallel(200, 100, count_visit, visits));
    for (size_t i = 0; i < 100; i++) assert_int_equal(visits[i], i < 50 ? 2 : 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(digests_are_sha256),
        cmocka_unit_test(a_seal_notices_any_flipped_bit_or_cut),
        cmocka_unit_test(a_reader_refuses_sizes_that_wrap),
        cmocka_unit_test(halves_round_to_nearest_even),
        cmocka_unit_test(utf8_is_cut_and_mended_between_characters),
        test_in_folder(paths_resolve_as_far_as_they_exist),
        test_in_folder(reading_a_file_stops_at_its_limit),
        cmocka_unit_test(parallel_tasks_each_run_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
