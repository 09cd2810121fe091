#include "support.h"

#include "text/labels.h"

static void collect(const char *label, size_t size, size_t offset, void *labels)
{
    (void)offset;
    engram_buffer_printf(labels, "%.*s ", (int)size, label);
}

static void assert_labels(const char *text, const char *want)
{
    engram_buffer labels = {0};
    require(engram_labels_each(text, collect, &labels));
    assert_string_equal(engram_buffer_text(&labels), want);
    engram_buffer_free(&labels);
}

static void dates_have_one_spelling(void **state)
{
    (void)state;
    assert_labels("2023-08-05", "2023 aug 5 ");
    assert_labels("on 2023-12-31T14:30", "on 2023 dec 31 30 ");
    assert_labels("Aug 5th, 2023", "aug 5 2023 ");
    assert_labels("05 AUGUST", "5 aug ");
    assert_labels("1st 22nd 3rd", "1 22 3 ");
    assert_labels("Sep Sept. September", "sep sep sep ");
}

static void what_only_resembles_a_date_is_left_alone(void **state)
{
    (void)state;
    assert_labels("Augusta marc Zoë", "augusta marc zoe ");
    assert_labels("2023-13-01 2023-00-01", "2023 13 1 2023 0 1 ");
    assert_labels("23-08-05", "23 8 5 ");
    assert_labels("2023-08", "2023 8 ");
    assert_labels("007 100th 5kg", "007 100th 5kg ");
    assert_labels("", "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dates_have_one_spelling),
        cmocka_unit_test(what_only_resembles_a_date_is_left_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
