/* What the C API promises beyond what the command line shows. */
#include "with_model.h"

#include "memory/hosting.h"

#include <math.h>
#include <poll.h>

static void add(engram *memory, const char *id, const char *text)
{
    assert_ok(engram_add_text(memory, id, text, NULL, NULL, &test_error));
}

static engram_result *search(engram *memory, const char *query, engram_signal by)
{
    engram_search_options options = {.size = sizeof options, .by = by};
    engram_result *result = NULL;
    assert_ok(engram_search(memory, query, &options, &result, &test_error));
    return result;
}

static void structs_of_other_versions_are_understood(void **folder)
{
    struct {
        engram_options known;
        uint64_t unknown;
    } newer = {{.size = sizeof newer, .store = *folder}, 1};
    engram *memory = NULL;
    assert_fails(engram_open(&newer.known, &memory, &test_error), ENGRAM_ERR_UNSUPPORTED,
                 "does not have");
    assert_fails(engram_open(&(engram_options){0}, &memory, &test_error), ENGRAM_ERR_INVALID,
                 "size");
    newer.unknown = 0;
    assert_ok(engram_open(&newer.known, &memory, &test_error));

    /* What lies past an older struct's size is neither read nor written. */
    engram_add_options older = {.size = offsetof(engram_add_options, metadata),
                                .metadata = "not JSON"};
    engram_tally tally = {.size = offsetof(engram_tally, n_updated)};
    assert_ok(engram_add_text(memory, "a", "one", &older, &tally, &test_error));
    assert_ok(engram_add_text(memory, "a", "two", &older, &tally, &test_error));
    assert_ok(engram_add_text(memory, "b", "three", &older, &tally, &test_error));
    assert_int_equal(tally.n_added, 2);
    assert_int_equal(tally.n_updated, 0);
    engram_stats stats = {.size = offsetof(engram_stats, n_passages)};
    assert_ok(engram_get_stats(memory, &stats, &test_error));
    assert_int_equal(stats.n_documents, 2);
    assert_int_equal(stats.n_passages, 0);

    /* What this version does not know of a newer struct is zero. */
    struct {
        engram_stats known;
        uint64_t unknown;
    } more = {{.size = sizeof more}, 9};
    assert_ok(engram_get_stats(memory, &more.known, &test_error));
    assert_true(more.known.size == sizeof more && more.known.n_passages == 2 && more.unknown == 0);
    engram_close(memory);
}

static void a_tally_without_a_size_is_refused_before_any_work(void **folder)
{
    engram *m = NULL;
    engram_error *err = &test_error;
    engram_tally tally = {0};
    assert_ok(
        engram_open(&(engram_options){.size = sizeof(engram_options), .store = *folder}, &m, err));
    add(m, "a", "one");
    const char *path = test_path(*folder, "other"), *why = "the tally's size";
    assert_fails(engram_add_text(m, "b", "two", NULL, &tally, err), ENGRAM_ERR_INVALID, why);
    assert_fails(engram_add_paths(m, &path, 1, NULL, &tally, err), ENGRAM_ERR_INVALID, why);
    assert_fails(engram_read(m, &tally, err), ENGRAM_ERR_INVALID, why);
    assert_fails(engram_export(m, path, NULL, &tally, err), ENGRAM_ERR_INVALID, why);
    assert_fails(engram_import(m, path, NULL, &tally, err), ENGRAM_ERR_INVALID, why);
    assert_fails(engram_copy(m, path, &tally, err), ENGRAM_ERR_INVALID, why);
    assert_fails(engram_gc(m, &tally, err), ENGRAM_ERR_INVALID, why);
    assert_fails(engram_conversations_forget(m, "a", &tally, err), ENGRAM_ERR_INVALID, why);
    assert_fails(engram_forget(m, "a", NULL, &tally, err), ENGRAM_ERR_INVALID, why);

    assert_ok(engram_forget(m, "a", NULL, NULL, err));
    assert_int_equal(engram_forget(m, "b", NULL, NULL, err), ENGRAM_ERR_NOT_FOUND);
    engram_close(m);
}

static void failures_need_no_error_struct(void **folder)
{
    engram *memory = open_with_model(*folder, "llama.gguf");
    engram_result *result = NULL;
    assert_int_equal(engram_search(memory, "x", NULL, &result, NULL), ENGRAM_ERR_NOT_FOUND);
    assert_int_equal(
        engram_add_paths(memory, (const char *[]){"no/such/file"}, 1, NULL, NULL, NULL),
        ENGRAM_ERR_NOT_FOUND);
    assert_int_equal(engram_add_text(memory, "id", "\xFF", NULL, NULL, NULL), ENGRAM_ERR_INVALID);
    assert_int_equal(engram_ask(memory, " ", NULL, &result, NULL), ENGRAM_ERR_INVALID);
    assert_int_equal(engram_forget(memory, "id", NULL, NULL, NULL), ENGRAM_ERR_NOT_FOUND);
    assert_null(result);
    engram_close(memory);
}

static void words_are_scored_by_bm25(void **folder)
{
    engram *memory = open_with_model(*folder, "llama.gguf");
    add(memory, "a", "ferries ferry harbour");
    add(memory, "b", "ferry");
    add(memory, "c", "harbour wall");
    engram_result *result = search(memory, "The ferry?", ENGRAM_BY_WORDS);
    engram_close(memory); /* which the result outlives */

    double rarity = log(1 + (3 - 2 + 0.5) / (2 + 0.5));
    require(result->n_hits == 2);
    assert_string_equal(result->hits[0]->id, "a");
    assert_true(fabs(result->hits[0]->score - rarity * 2 / (2 + 0.9 * (0.6 + 0.4 * 3 / 2))) < 1e-6);
    assert_true(fabs(result->hits[1]->score - rarity * 1 / (1 + 0.9 * (0.6 + 0.4 * 1 / 2))) < 1e-6);
    engram_result_free(result);
}

static size_t count_by_attention(engram *memory)
{
    engram_result *result = search(memory, "anything", ENGRAM_BY_ATTENTION);
    size_t n = result->n_hits;
    engram_result_free(result);
    return n;
}

static void a_handle_sees_what_others_change(void **folder)
{
    engram *reader = open_with_model(*folder, "llama.gguf"),
           *writer = open_with_model(*folder, "llama.gguf");
    add(writer, "a", "The first text.");
    assert_ok(engram_read(writer, NULL, &test_error));
    assert_int_equal(count_by_attention(reader), 1);
    add(writer, "b", "The second text.");
    assert_ok(engram_read(writer, NULL, &test_error));
    assert_int_equal(count_by_attention(reader), 2);
    assert_ok(engram_forget(reader, "a", NULL, NULL, &test_error));
    assert_int_equal(count_by_attention(reader), 1);
    engram_close(reader);
    engram_close(writer);
}

static void a_handle_heeds_the_verdicts_of_others(void **folder)
{
    engram *reader = open_with_model(*folder, "llama.gguf"),
           *judge = open_with_model(*folder, "llama.gguf");
    add(judge, "a", "The first text.");
    add(judge, "b", "The second text.");
    assert_ok(engram_read(judge, NULL, &test_error));
    assert_int_equal(count_by_attention(reader), 2);
    assert_ok(engram_feedback(judge, "anything", "a", NULL, ENGRAM_VERDICT_WRONG, &test_error));
    assert_int_equal(count_by_attention(reader), 1);
    assert_ok(engram_feedback(judge, "anything", "a", NULL, ENGRAM_VERDICT_NONE, &test_error));
    assert_int_equal(count_by_attention(reader), 2);
    engram_close(reader);
    engram_close(judge);
}

static engram_status try_search(engram *memory, engram_search_options options)
{
    engram_result *result = NULL;
    options.size = sizeof options;
    engram_status st = engram_search(memory, "text", &options, &result, &test_error);
    engram_result_free(result);
    return st;
}

static void signals_stages_and_verdicts_of_later_versions_are_refused(void **folder)
{
    engram *memory = open_with_model(*folder, "llama.gguf");
    add(memory, "a", "The first text.");
    assert_fails(try_search(memory, (engram_search_options){.by = ENGRAM_BY_EMBEDDING + 1}),
                 ENGRAM_ERR_UNSUPPORTED, "no signal");
    assert_fails(try_search(memory, (engram_search_options){.with = 2 * ENGRAM_STAGE_METADATA}),
                 ENGRAM_ERR_UNSUPPORTED, "no such stages");
    assert_fails(try_search(memory, (engram_search_options){.without = ENGRAM_STAGE_SEARCH}),
                 ENGRAM_ERR_INVALID, "without searching");
    assert_fails(engram_feedback(memory, "text", "a", NULL, ENGRAM_VERDICT_WRONG + 1, &test_error),
                 ENGRAM_ERR_UNSUPPORTED, "no verdict");
    engram_close(memory);
}

static void cancel_midway(const engram_event *event, void *memory)
{
    bool reading = event->kind == ENGRAM_EVENT_PROGRESS && strcmp(event->text, "reading") == 0;
    if (event->kind == ENGRAM_EVENT_ANSWER || (reading && event->done > 0)) engram_cancel(memory);
}

static void a_cancelled_handle_carries_on(void **folder)
{
    engram *memory = open_with_model(*folder, "llama.gguf");
    for (size_t i = 0; i < 20; i++)
        add(memory, engram_samples[i].sentence, engram_samples[i].passage);
    engram_tally tally = {.size = sizeof tally};
    engram_result *result = NULL;

    memory->observer = (engram_observer){.on_event = cancel_midway, .user = memory};
    assert_fails(engram_read(memory, &tally, &test_error), ENGRAM_ERR_CANCELLED, "interrupted");
    assert_in_range(tally.n_passages_read, 1, 19);
    assert_fails(engram_ask(memory, "Why?", NULL, &result, &test_error), ENGRAM_ERR_CANCELLED,
                 "interrupted");

    memory->observer.on_event = NULL;
    assert_ok(engram_read(memory, &tally, &test_error));
    assert_int_equal(tally.n_passages_read, 20);
    engram_ask_options options = {.size = sizeof options, .max_tokens = 2};
    assert_ok(engram_ask(memory, "Why?", &options, &result, &test_error));
    assert_true(result->n_restored > result->n_evaluated);
    engram_result_free(result);
    engram_close(memory);
}

typedef struct {
    engram *other;
    int n_skipped;
    uint64_t n_seen;
} skipping;

static void dawdle(const engram_event *event, void *user)
{
    skipping *s = user;
    if (event->kind != ENGRAM_EVENT_SKIPPED) return;
    if (s->n_skipped++ == 0) poll(NULL, 0, 1100); /* longer than a batch lasts */
    engram_stats stats = {.size = sizeof stats};
    assert_ok(engram_get_stats(s->other, &stats, &test_error));
    s->n_seen = stats.n_documents;
}

/* Or other writers would wait for as long as it takes to pass over a folder of photographs. */
static void skipped_files_do_not_hold_a_batch_open(void **folder)
{
    char *paths[] = {strdup(test_path(*folder, "a.txt")), strdup(test_path(*folder, "b.bin")),
                     strdup(test_path(*folder, "c.bin"))};
    test_write(*folder, "a.txt", "Text.", 5);
    test_write(*folder, "b.bin", "\0\1\2\3\0\0\0\7\1", 9);
    test_write(*folder, "c.bin", "\0\1\2\3\0\0\0\7\1", 9);
    skipping s = {0};
    engram *memory = NULL;
    engram_options options = {.size = sizeof options, .store = test_path(*folder, "store")};
    assert_ok(engram_open(&options, &s.other, &test_error));
    options.on_event = dawdle;
    options.user = &s;
    assert_ok(engram_open(&options, &memory, &test_error));
    assert_ok(engram_add_paths(memory, (const char **)paths, 3, NULL, NULL, &test_error));
    assert_true(s.n_skipped == 2 && s.n_seen == 1);
    engram_close(memory);
    engram_close(s.other);
    for (size_t i = 0; i < ENGRAM_COUNT(paths); i++) free(paths[i]);
}

static void a_handle_beside_another_is_cancelled_with_it(void **folder)
{
    engram *memory = NULL, *beside = NULL;
    engram_options options = {.size = sizeof options, .store = *folder};
    assert_ok(engram_open(&options, &memory, &test_error));
    assert_ok(engram_open_beside(memory, test_path(*folder, "beside"), &beside, &test_error));
    add(beside, "a", "one");
    engram_cancel(memory);
    assert_int_equal(engram_add_text(beside, "b", "two", NULL, NULL, NULL), ENGRAM_ERR_CANCELLED);
    engram_close(beside);
    engram_close(memory);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        test_in_folder(structs_of_other_versions_are_understood),
        test_in_folder(a_tally_without_a_size_is_refused_before_any_work),
        test_in_folder(failures_need_no_error_struct),
        test_in_folder(words_are_scored_by_bm25),
        test_in_folder(a_handle_sees_what_others_change),
        test_in_folder(a_handle_heeds_the_verdicts_of_others),
        test_in_folder(signals_stages_and_verdicts_of_later_versions_are_refused),
        test_in_folder(a_cancelled_handle_carries_on),
        test_in_folder(skipped_files_do_not_hold_a_batch_open),
        test_in_folder(a_handle_beside_another_is_cancelled_with_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
