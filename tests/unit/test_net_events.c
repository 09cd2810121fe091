#include "support.h"

#include "net/events.h"

#include <string.h>

static engram_status note(const char *name, const engram_buffer *data, void *seen,
                          engram_error *err)
{
    engram_buffer_printf(seen, "%s=%s|", name, engram_buffer_text(data));
    return engram_buffer_status(seen, err);
}

static void events_do_not_depend_on_where_the_stream_is_cut(void **state)
{
    (void)state;
    static const char stream[] =
        ": comment\n\nevent: a\r\ndata:  one\r\ndata:two\r\n\r\n"
        "event: lost\n\ndata\r\rid: 7\ndatum: x\ndata: a:b\n\ndata: unended\n";
    for (size_t cut = 0; cut < sizeof stream; cut++) {
        engram_buffer seen = {0};
        engram_sse sse = {note, &seen, 100};
        assert_ok(engram_sse_feed(&sse, stream, cut, &test_error));
        assert_ok(engram_sse_feed(&sse, stream + cut, strlen(stream) - cut, &test_error));
        assert_string_equal(seen.data, "a= one\ntwo|=|=a:b|");
        engram_sse_free(&sse);
        engram_buffer_free(&seen);
    }
}

static void an_endless_event_is_refused(void **state)
{
    (void)state;
    engram_sse sse = {note, NULL, 20};
    engram_status st = ENGRAM_OK;
    for (int i = 0; i < 20 && st == ENGRAM_OK; i++)
        st = engram_sse_feed(&sse, "data: x\n", 8, NULL);
    assert_int_equal(st, ENGRAM_ERR_LIMIT);
    engram_sse_free(&sse);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(events_do_not_depend_on_where_the_stream_is_cut),
        cmocka_unit_test(an_endless_event_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
