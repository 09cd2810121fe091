/* A handle keeps passages' codes from one search to the next, whatever changes in between. */
#include "with_model.h"

#include "base/random.h"

#include <stdio.h>

enum { N_STEPS = 120, N_DOCUMENTS = 6 };

static engram_result *search(engram *memory, uint32_t n_candidates)
{
    engram_search_options options = {
        .size = sizeof options, .k = N_DOCUMENTS, .n_candidates = n_candidates};
    engram_result *result = NULL;
    assert_ok(engram_search(memory, "Which ferry?", &options, &result, &test_error));
    return result;
}

static void add(engram *memory, unsigned document, unsigned version, bool read)
{
    char id[16], text[64];
    (void)snprintf(id, sizeof id, "d%u", document);
    (void)snprintf(text, sizeof text, "Ferry %u leaves at %u.", document, version);
    assert_ok(engram_add_text(memory, id, text, NULL, NULL, &test_error));
    if (read) assert_ok(engram_read(memory, NULL, &test_error));
}

static void assert_as_if_fresh(engram *kept, engram *fresh, uint32_t n_candidates)
{
    engram_shelf_free(&fresh->shelf);
    engram_result *got = search(kept, n_candidates), *wanted = search(fresh, n_candidates);
    require(got->n_hits == wanted->n_hits);
    assert_int_equal(got->n_examined, wanted->n_examined);
    for (size_t i = 0; i < got->n_hits; i++) {
        assert_string_equal(got->hits[i]->id, wanted->hits[i]->id);
        assert_true(got->hits[i]->score == wanted->hits[i]->score);
    }
    engram_result_free(got);
    engram_result_free(wanted);
}

/* A document that is replaced often gets the same passage id again. */
static void kept_codes_score_as_fresh_ones_do(void **folder)
{
    engram *kept = open_with_model(*folder, "llama.gguf"),
           *writer = open_with_model(*folder, "llama.gguf");
    add(writer, N_DOCUMENTS, 0, true);
    uint64_t seed = 1;
    for (unsigned step = 0; step < N_STEPS; step++) {
        unsigned document = (unsigned)(engram_random(&seed) % N_DOCUMENTS);
        char id[16];
        (void)snprintf(id, sizeof id, "d%u", document);
        add(writer, document, step, engram_random(&seed) % 3 > 0);
        if (engram_random(&seed) % 3 == 0)
            assert_ok(engram_forget(writer, id, NULL, NULL, &test_error));
        assert_as_if_fresh(kept, writer, engram_random(&seed) % 8 == 0 ? 1 : 0);
    }
    engram_close(kept);
    engram_close(writer);
}

/* The rack is given a wrong scale, which fetching again would put right. */
static void only_new_passages_are_fetched(void **folder)
{
    engram *memory = open_with_model(*folder, "llama.gguf");
    add(memory, 0, 0, true);
    add(memory, 1, 0, false);
    engram_result_free(search(memory, 0));
    const engram_codes *table = &memory->shelf.keys.index.tables[0];
    *(float *)table->scales.data = 0.125F;

    add(memory, 2, 0, true);
    engram_result *result = search(memory, 0);
    assert_int_equal(result->n_examined, 3);
    assert_true(*(float *)table->scales.data == 0.125F);
    engram_result_free(result);
    engram_close(memory);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        test_in_folder(kept_codes_score_as_fresh_ones_do),
        test_in_folder(only_new_passages_are_fetched),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
