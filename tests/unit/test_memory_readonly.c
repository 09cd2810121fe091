/* Stores that cannot be written to, and so cannot be upgraded either. */
#include "support.h"

#include "engram.h"

#include <sys/stat.h>
#include <unistd.h>

#define QUESTION "When does the ferry leave?"

/* Root may write to anything, so it goes on as nobody until the test is torn down. */
static engram *open_as_a_guest(const char *folder, const char *golden)
{
    enum { NOBODY = 65534 };
    engram_buffer bytes = {0};
    test_golden(golden, &(engram_buffer){0}, &bytes);
    test_write(folder, "engram.db", bytes.data, bytes.size);
    engram_buffer_free(&bytes);
    require(chmod(test_path(folder, "engram.db"), 0444) == 0 && chmod(folder, 0777) == 0);
    require(geteuid() != 0 || seteuid(NOBODY) == 0);

    engram *memory = NULL;
    engram_options options = {.size = sizeof options, .store = folder};
    assert_ok(engram_open(&options, &memory, &test_error));
    return memory;
}

static int leave(void **state)
{
    return seteuid(getuid()) != 0 || test_folder_teardown(state) != 0;
}

static void assert_finds_only(engram *memory, const char *query, const char *id)
{
    engram_result *result = NULL;
    assert_ok(engram_search(memory, query, NULL, &result, &test_error));
    require(result->n_hits == 1);
    assert_string_equal(result->hits[0]->id, id);
    engram_result_free(result);
}

static uint64_t count_verdicts(engram *memory)
{
    engram_stats stats = {.size = sizeof stats};
    assert_ok(engram_get_stats(memory, &stats, &test_error));
    return stats.n_verdicts;
}

/* Its verdicts are a table in memory, which would take one and then lose it. */
static void version_2_is_searched_and_refuses_feedback(void **state)
{
    engram *memory = open_as_a_guest(*state, "store-v2/engram.db");
    assert_finds_only(memory, "pressure", "boiler");
    assert_fails(
        engram_feedback(memory, "pressure", "boiler", NULL, ENGRAM_VERDICT_WRONG, &test_error),
        ENGRAM_ERR_IO, "read");
    assert_int_equal(count_verdicts(memory), 0);
    assert_finds_only(memory, "pressure", "boiler");
    engram_close(memory);
}

static void version_3_heeds_its_verdicts_and_keeps_them(void **state)
{
    engram *memory = open_as_a_guest(*state, "store-v3/engram.db");
    assert_finds_only(memory, QUESTION, "new");
    assert_fails(engram_feedback(memory, QUESTION, "old", NULL, ENGRAM_VERDICT_NONE, &test_error),
                 ENGRAM_ERR_IO, "read");
    assert_int_equal(count_verdicts(memory), 2);
    engram_close(memory);
}

/* A copy is the way out of such a store, and reads every table of the newest version. */
static void version_4_is_copied(void **state)
{
    engram *memory = open_as_a_guest(*state, "store-v4/engram.db");
    engram_stats stats = {.size = sizeof stats};
    engram_tally tally = {.size = sizeof tally};
    assert_ok(engram_get_stats(memory, &stats, &test_error));
    assert_ok(engram_copy(memory, test_path(*state, "copy"), &tally, &test_error));
    assert_true(tally.n_added > 0 && tally.n_added == stats.n_documents);
    engram_close(memory);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(version_2_is_searched_and_refuses_feedback,
                                        test_folder_setup, leave),
        cmocka_unit_test_setup_teardown(version_3_heeds_its_verdicts_and_keeps_them,
                                        test_folder_setup, leave),
        cmocka_unit_test_setup_teardown(version_4_is_copied, test_folder_setup, leave),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
