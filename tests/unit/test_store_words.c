/* The word index, as versions of Engram with different lexicons meet it. */
#include "support.h"

#include "base/file.h"
#include "store/documents.h"
#include "store/search.h"

#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static void put_plain(const char *text, size_t n, engram_buffer *out)
{
    engram_buffer_put(out, text, n);
    engram_buffer_puts(out, " ");
}

static void put_marked(const char *text, size_t n, engram_buffer *out)
{
    engram_buffer_puts(out, "x");
    put_plain(text, n, out);
}

static const engram_lexicon plain = {"plain", put_plain}, marked = {"marked", put_marked};

/* Of the passages with a term; SIZE_MAX on failure. */
static size_t count(engram_store *store, const char *term)
{
    engram_postings postings = {0};
    engram_status st = engram_store_match(store, &(engram_scope){0}, term, 1, &postings, NULL);
    size_t n = postings.list.size / sizeof(engram_posting);
    engram_buffer_free(&postings.list);
    return st == ENGRAM_OK ? n : SIZE_MAX;
}

static int64_t put(engram_store *store, int64_t id, const char *text)
{
    engram_stored_document document = {
        .id = id, .name = "a", .space = "s", .title = "", .metadata = "{}"};
    assert_ok(engram_store_begin(store, ENGRAM_TO_WRITE, &test_error));
    assert_ok(engram_store_put_document(store, &document, &test_error));
    engram_stored_passage passage = {
        .document = document.id, .title = "", .text = text, .size = strlen(text)};
    assert_ok(engram_store_put_passage(store, &passage, &test_error));
    assert_ok(engram_store_end(store, ENGRAM_OK, &test_error));
    return document.id;
}

static void two_versions_at_once_leave_no_stray_terms(void **state)
{
    engram_store *older, *newer;
    assert_ok(engram_store_open(*state, true, plain, NULL, &older, &test_error));
    int64_t id = put(older, 0, "ferry");
    assert_ok(engram_store_open(*state, false, marked, NULL, &newer, &test_error));
    assert_int_equal(count(newer, "xferry"), 1);
    assert_int_equal(count(newer, "ferry"), 0);

    put(older, id, "train");
    assert_int_equal(count(older, "train"), 1);
    assert_int_equal(count(older, "ferry") + count(older, "xferry"), 0);
    engram_store_close(older);
    engram_store_close(newer);
}

static bool finds_boiler_as_a_guest(const char *folder)
{
    enum { NOBODY = 65534 };
    engram_store *store = NULL;
    /* Root may write to anything. */
    bool found = (geteuid() != 0 || setuid(NOBODY) == 0) &&
                 engram_store_open(folder, false, plain, NULL, &store, NULL) == ENGRAM_OK &&
                 count(store, "pressure") == 1;
    engram_store_close(store);
    return found;
}

static void an_old_store_that_cannot_be_written_is_still_searched(void **state)
{
    engram_buffer before = {0}, after = {0};
    const char *path = test_path(*state, "engram.db");
    test_golden("store-v1/engram.db", &after, &before);
    test_write(*state, "engram.db", before.data, before.size);
    require(chmod(path, 0444) == 0 && chmod(*state, 0777) == 0);

    int status = 0;
    pid_t child = fork();
    if (child == 0) _exit(!finds_boiler_as_a_guest(*state));
    require(waitpid(child, &status, 0) == child);
    assert_int_equal(status, 0);
    assert_ok(engram_file_read(path, SIZE_MAX, &after, &test_error));
    assert_memory_equal(after.data, before.data, before.size);
    engram_buffer_free(&before);
    engram_buffer_free(&after);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        test_in_place(two_versions_at_once_leave_no_stray_terms),
        test_in_folder(an_old_store_that_cannot_be_written_is_still_searched),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
