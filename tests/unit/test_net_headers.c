#include "support.h"

#include "net/headers.h"
#include "net/http.h"
#include "net/url.h"

#include <string.h>

static void assert_next(const char *value, const char *want)
{
    size_t n = 0;
    const char *got = engram_link_next(value, &n);
    require(got && n == strlen(want));
    assert_memory_equal(got, want, n);
}

static void finds_the_next_link(void **state)
{
    (void)state;
    assert_next(" <https://h/t?c=1>; rel=\"next\"\r\n", "https://h/t?c=1");
    assert_next("<a>; rel=prev, <b,;c> ; REL = Next", "b,;c");
    assert_next("<a>; title=\"x\\\"; rel=next, <c>\", <b>; type=t; rel=\"last next\"", "b");
}

static void ignores_other_links(void **state)
{
    (void)state;
    static const char *const values[] = {
        "", "<", "<a", "<a>", "<a>; rel", "<a>; rel=nextish", "<a>; relative=next", "<a>; x=\"\\",
    };
    size_t n = 0;
    for (size_t i = 0; i < ENGRAM_COUNT(values); i++) assert_null(engram_link_next(values[i], &n));
}

static void reads_content_range(void **state)
{
    (void)state;
    uint64_t first = 0;
    assert_true(engram_content_range_first(" bytes 5000000000-5000000001/*\r\n", &first));
    assert_int_equal(first, 5000000000);
    assert_false(engram_content_range_first("bytes */10", &first));
    assert_false(engram_content_range_first("bytes -1-2/10", &first));
    assert_false(engram_content_range_first("items 1-2/10", &first));
    assert_false(engram_content_range_first("bytes 99999999999999999999-1/2", &first));
}

static void reads_a_rate_limit(void **state)
{
    (void)state;
    assert_int_equal(engram_rate_limit_seconds(" \"api\";r=0;t=55\r\n"), 55);
    assert_int_equal(engram_rate_limit_seconds("\"a;t=1\"; t=2; r=0, \"b\";t=3"), 2);
    assert_int_equal(engram_rate_limit_seconds("\"api\";r=0"), 0);
    assert_int_equal(engram_rate_limit_seconds("\"api\";t=-1"), 0);
    assert_int_equal(engram_rate_limit_seconds("\"api\";t=99999999999999999999"), 0);
}

static void encodes_paths(void **state)
{
    (void)state;
    engram_buffer url = {0};
    engram_url_put_path(&url, "a b/é?#%.gguf");
    assert_string_equal(engram_buffer_text(&url), "a%20b/%C3%A9%3F%23%25.gguf");
    engram_buffer_free(&url);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_the_next_link), cmocka_unit_test(ignores_other_links),
        cmocka_unit_test(reads_content_range), cmocka_unit_test(reads_a_rate_limit),
        cmocka_unit_test(encodes_paths),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
