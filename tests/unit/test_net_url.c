#include "support.h"

#include "net/url.h"

static void secrets_are_left_out(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"https://host/a.eng", "https://host/a.eng"},
        {"https://host/@ann/a.eng#part", "https://host/@ann/a.eng"},
        {"http://ann:secret@host:8/a", "http://host:8/a"},
        {"http://ann:s@cret@host/a", "http://host/a"},
        {"http://ann:s@c?e#t@host/a", "http://?~bd3714f3"},
        {"https://host?user=a@b.com&token=secret", "https://?~bf14c655"},
        {"HTTP://secret@host", "HTTP://host"},
        {"http://host/a?abc#secret", "http://host/a?~ba7816bf"},
    };
    for (size_t i = 0; i < 2 * ENGRAM_COUNT(cases); i++) {
        engram_buffer shown = {0};
        assert_true(engram_is_url(cases[i / 2][i % 2]));
        engram_url_put_public(&shown, cases[i / 2][i % 2]);
        assert_string_equal(shown.data, cases[i / 2][1]);
        engram_buffer_free(&shown);
    }
    assert_false(engram_is_url("file:///a.eng") || engram_is_url("http.eng"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(secrets_are_left_out)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
