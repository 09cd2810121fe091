/* What surrounds a passage. Here each is one letter long, so that a string can stand for several.
 */
#include "support.h"

#include "store/context.h"
#include "store/documents.h"

#include <string.h>

static engram_store *store;
static engram_buffer letters; /* of all the passages, whose ids count from 1 */

static void put_no_terms(const char *text, size_t n, engram_buffer *out)
{
    (void)text, (void)n, (void)out;
}

static int open_store(void **state)
{
    return test_place_setup(state) != 0 ||
           engram_store_open(*state, true, (engram_lexicon){"none", put_no_terms}, NULL, &store,
                             NULL) != ENGRAM_OK;
}

static int close_store(void **state)
{
    engram_store_close(store);
    engram_buffer_free(&letters);
    return test_place_teardown(state);
}

#define test_in_store(test) cmocka_unit_test_setup_teardown(test, open_store, close_store)

static void put(const char *text, const char *space, const char *metadata)
{
    engram_stored_document d = {.name = text, .space = space, .title = "", .metadata = metadata};
    assert_ok(engram_store_begin(store, ENGRAM_TO_WRITE, &test_error));
    assert_ok(engram_store_put_document(store, &d, &test_error));
    for (size_t i = 0; text[i] != '\0'; i++) {
        engram_stored_passage passage = {.document = d.id,
                                         .ordinal = i,
                                         .digest = engram_digest_of(text + i, 1),
                                         .title = "",
                                         .text = text + i,
                                         .size = 1};
        assert_ok(engram_store_put_passage(store, &passage, &test_error));
    }
    assert_ok(engram_store_end(store, ENGRAM_OK, &test_error));
    engram_buffer_puts(&letters, text);
}

/* `want` has the passage in its middle, and a dot for each empty place. */
static void assert_surroundings(const char *want)
{
    const char *all = engram_buffer_text(&letters);
    engram_surroundings around;
    int64_t id = (int64_t)strcspn(all, (char[]){want[ENGRAM_REACH], '\0'}) + 1;
    assert_ok(engram_store_surroundings(store, id, &around, &test_error));
    char got[] = ".....";
    for (size_t i = 0; i < ENGRAM_COUNT(around.places); i++) {
        const engram_place *place = &around.places[i];
        if (place->passage) got[i] = all[place->passage - 1];
        assert_int_equal(place->size, place->passage != 0);
    }
    assert_string_equal(got, want);
}

static void surroundings_end_with_the_document(void **state)
{
    (void)state;
    put("abcdef", "s", "{}");
    put("gh", "s", "{}");
    assert_surroundings("..abc");
    assert_surroundings("bcdef");
    assert_surroundings("def..");
    assert_surroundings("..gh.");
}

static void they_go_on_while_half_of_the_metadata_is_shared(void **state)
{
    (void)state;
    put("a", "s", "{\"chat\": 1, \"who\": \"Ann\"}");
    put("b", "s", "{\"chat\": 1, \"who\": \"Bob\"}");
    put("cd", "s", "{\"chat\": 1, \"who\": \"Ann\"}");
    put("e", "s", "{\"chat\": 2, \"who\": \"Ann\", \"mood\": \"grim\"}");
    put("f", "s", "{\"chat\": 1, \"who\": \"Ann\"}");
    assert_surroundings(".abcd");
    assert_surroundings("abcd.");
    assert_surroundings("bcd..");
    assert_surroundings("..f..");
}

static void they_never_cross_spaces(void **state)
{
    (void)state;
    put("a", "home", "{\"chat\": 1}");
    put("b", "work", "{\"chat\": 1}");
    assert_surroundings("..a..");
    assert_surroundings("..b..");
}

static bool are_rivals(int64_t a, int64_t b)
{
    bool rivals = false;
    assert_ok(engram_store_are_rivals(store, a, b, &rivals, &test_error));
    return rivals;
}

static void rivals_differ_in_both_document_and_text(void **state)
{
    (void)state;
    put("ab", "s", "{}");
    put("ac", "s", "{}");
    assert_false(are_rivals(1, 2));
    assert_false(are_rivals(1, 3));
    assert_true(are_rivals(1, 4));
}

static void labels_are_the_metadatas_values(void **state)
{
    (void)state;
    engram_buffer labels = {0};
    put("a", "s", "{\"who\": \"Bob\"}");
    put("b", "s", "{\"at\": {\"year\": 2024}, \"sum\": \"x=1\", \"tags\": [\"sea\", \"é\"]}");
    assert_ok(engram_store_labels_of(store, &(int64_t){2}, 1, &labels, &test_error));
    assert_string_equal(engram_buffer_text(&labels), "2024\nx=1\nsea\né\n");
    engram_buffer_free(&labels);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        test_in_store(surroundings_end_with_the_document),
        test_in_store(they_go_on_while_half_of_the_metadata_is_shared),
        test_in_store(they_never_cross_spaces),
        test_in_store(rivals_differ_in_both_document_and_text),
        test_in_store(labels_are_the_metadatas_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
