#include "support.h"

#include "base/moment.h"

static void dates_and_times_are_read(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        int64_t seconds;
    } cases[] = {{"1970-01-01", 0},
                 {"1969-12-31", -86400},
                 {"2000-02-29", 951782400},
                 {"2001-09-09T01:46:40Z", 1000000000},
                 {"2001-09-09t01:46:40.999z", 1000000000},
                 {"2001-09-09T07:16:40+05:30", 1000000000},
                 {"2001-09-08T17:46:40-08:00", 1000000000},
                 {"2016-12-31T23:59:60Z", 1483228800},
                 {"9999-12-31T23:59:59Z", 253402300799}};
    for (size_t i = 0; i < ENGRAM_COUNT(cases); i++) {
        int64_t seconds = 1;
        assert_true(engram_moment_parse(cases[i].text, &seconds));
        assert_int_equal(seconds, cases[i].seconds);
    }
}

static void anything_else_is_refused(void **state)
{
    (void)state;
    static const char *const cases[] = {"",
                                        "30-01-31",
                                        "2030-1-31",
                                        "2030-00-01",
                                        "2030-13-01",
                                        "2030-01-00",
                                        "2100-02-29",
                                        "2030-01-31 ",
                                        "2030-01-31T",
                                        "2030-01-31T09:30Z",
                                        "2030-01-31T09:30:00",
                                        "2030-01-31T24:00:00Z",
                                        "2030-01-31T09:30:00.Z",
                                        "2030-01-31T09:30:00+01",
                                        "2030-01-31T09:30:00ZZ"};
    for (size_t i = 0; i < ENGRAM_COUNT(cases); i++)
        if (engram_moment_parse(cases[i], &(int64_t){0})) fail_msg("%s was read", cases[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(dates_and_times_are_read),
                                       cmocka_unit_test(anything_else_is_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
