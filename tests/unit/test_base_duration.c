#include "support.h"

#include "base/duration.h"

static void lengths_of_time_are_read(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        int64_t seconds; /* negative for ever */
    } cases[] = {{"0", 0},
                 {"0d", 0},
                 {"90s", 90},
                 {"15m", 900},
                 {"012h", 43200},
                 {"30d", 2592000},
                 {"2w", 1209600},
                 {"1y", 31536000},
                 {"forever", -1},
                 {"300000y", -1},
                 {"99999999999999999999s", -1}};
    for (size_t i = 0; i < ENGRAM_COUNT(cases); i++) {
        int64_t us = -1;
        assert_ok(engram_duration_parse(cases[i].text, &us, &test_error));
        assert_int_equal(us, cases[i].seconds < 0 ? INT64_MAX : cases[i].seconds * 1000000);
    }
}

static void anything_else_is_refused(void **state)
{
    (void)state;
    static const char *const cases[] = {"", "30", "d", "-1d", "1.5h", "1 d", "1dd", "1M", "never"};
    for (size_t i = 0; i < ENGRAM_COUNT(cases); i++)
        assert_fails(engram_duration_parse(cases[i], &(int64_t){0}, &test_error),
                     ENGRAM_ERR_INVALID, "no length of time");
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(lengths_of_time_are_read),
                                       cmocka_unit_test(anything_else_is_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
