/* Slot and session files, against llama.cpp's own readers and writers of them. */
#include "with_model.h"

#include "model/context_internal.h"

#include <math.h>

static const char *const models[] = {"llama.gguf",  "mla.gguf",    "mrope.gguf",
                                     "gemma4.gguf", "hybrid.gguf", "mamba.gguf"};

enum { N = 300, N_SHORT = 100, N_QUESTION = 9, N_CELLS = 512 };

static void expect_same_logits(const engram_buffer *want, engram_buffer *got)
{
    const float *a = want->data, *b = got->data;
    for (size_t i = 0; i < want->size / sizeof *a; i++) require(fabsf(a[i] - b[i]) < 0.2F);
    engram_buffer_free(got);
}

static void llama_cpp_takes_back_what_it_wrote(const char *folder, const char *model, bool session)
{
    const char *theirs = test_path(folder, "theirs"), *ours = test_path(folder, "ours");
    size_t n = strcmp(model, "mamba.gguf") == 0 ? N_SHORT : N, n_loaded = 0;
    engram_buffer want = {0}, got = {0};
    engram *memory = open_with_model(folder, model);
    engram_run all = prose(memory, n + N_QUESTION), question = part_of(all, n, N_QUESTION);
    engram_context *context = context_of(memory, ENGRAM_FOR_PREFILL, N_CELLS);
    extend_in_chunks(context, part_of(all, 0, n));
    if (session)
        require(llama_state_save_file(context->llama, theirs, all.tokens, n + 1));
    else
        require(llama_state_seq_save_file(context->llama, theirs, 0, all.tokens, n) > 0);
    predict(memory, context, question, &want);

    engram_tally tally = {.size = sizeof tally};
    engram_import_options in = {.size = sizeof in, .document = "chat", .trust_kv = true};
    engram_export_options out = {.size = sizeof out,
                                 .format = "slot",
                                 .document = "chat",
                                 .slot_version = LLAMA_STATE_SEQ_VERSION};
    assert_ok(engram_import(memory, theirs, &in, NULL, &test_error));
    assert_ok(engram_export(memory, ours, &out, &tally, &test_error));
    assert_int_equal(tally.n_tokens_read, 0);

    engram_token loaded[N];
    context = context_of(memory, ENGRAM_FOR_PREFILL, N_CELLS);
    require(llama_state_seq_load_file(context->llama, ours, 0, loaded, N, &n_loaded) > 0);
    assert_int_equal(n_loaded, n);
    assert_memory_equal(loaded, all.tokens, n * sizeof *loaded);
    context->position = n;
    predict(memory, context, question, &got);
    expect_same_logits(&want, &got);
    engram_buffer_free(&want);
    engram_close(memory);
}

static void slots_and_sessions_come_in_and_go_out(void **state)
{
    (void)state;
    for (size_t i = 0; i < 2 * ENGRAM_COUNT(models); i++) {
        void *folder = NULL;
        require(test_folder_setup(&folder) == 0);
        llama_cpp_takes_back_what_it_wrote(folder, models[i / 2], i % 2);
        test_folder_teardown(&folder);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(slots_and_sessions_come_in_and_go_out)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
