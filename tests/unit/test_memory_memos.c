/* Memos that earlier versions left in the user's cache are still believed. Each golden one
 * says something else than the model would. */
#include "with_model.h"

#include "base/file.h"
#include "memory/reader.h"
#include "model/identity.h"

#include <glob.h>
#include <stdlib.h>

enum { KEY_AT = 16 }; /* in a sealed entry */

/* The memo that has this magic, which must be the only one. */
static engram_buffer find_memo(const char *cache, const char *magic)
{
    glob_t paths;
    engram_buffer found = {0}, memo = {0};
    require(glob(test_path(cache, "engram/memos/*"), 0, NULL, &paths) == 0);
    for (size_t i = 0; i < paths.gl_pathc; i++) {
        assert_ok(engram_file_read(paths.gl_pathv[i], SIZE_MAX, &memo, &test_error));
        if (memcmp(memo.data, magic, strlen(magic)) == 0) {
            require(found.size == 0);
            engram_buffer_put(&found, memo.data, memo.size);
        }
        engram_buffer_free(&memo);
    }
    globfree(&paths);
    require(found.size > 0);
    return found;
}

/* A key depends on the model's file, so the golden memo takes that of the one that it replaces. */
static void swap_in_golden(const char *cache, const char *magic, const char *name)
{
    engram_digest key;
    engram_buffer ours = find_memo(cache, magic), golden = {0};
    test_golden(name, &(engram_buffer){0}, &golden);
    memcpy(&key, (char *)ours.data + KEY_AT, sizeof key);
    memcpy((char *)golden.data + KEY_AT, &key, sizeof key);
    assert_ok(engram_seal_finish(&golden, &test_error));
    test_write(test_path(cache, "engram/memos"), engram_digest_hex(&key).text, golden.data,
               golden.size);
    engram_buffer_free(&ours);
    engram_buffer_free(&golden);
}

static void assert_identity(const char *folder, const char *content)
{
    engram_digest got, want = engram_digest_of(content, strlen(content));
    assert_ok(engram_model_identify(test_path(folder, "model"), 1, NULL, &got, &test_error));
    assert_memory_equal(&got, &want, sizeof want);
}

static void a_files_digest_is_recalled(void **state)
{
    require(setenv("XDG_CACHE_HOME", *state, 1) == 0);
    test_write(*state, "model", "weights", strlen("weights"));
    assert_identity(*state, "weights");
    swap_in_golden(*state, "EDIG", "digest-v1.bin");
    assert_identity(*state, "golden");
}

static bool splices(engram *memory)
{
    bool passes = false;
    context_of(memory, ENGRAM_FOR_READING, 1);
    assert_ok(engram_find_if_splices(&memory->engine, &passes, &test_error));
    return passes;
}

static void a_failed_self_test_is_recalled(void **state)
{
    require(setenv("XDG_CACHE_HOME", *state, 1) == 0);
    engram *memory = open_with_model(test_path(*state, "store"), "llama.gguf");
    assert_true(splices(memory));
    swap_in_golden(*state, "ESPL", "splices-v1.bin");
    assert_false(splices(memory));
    engram_close(memory);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        test_in_folder(a_files_digest_is_recalled),
        test_in_folder(a_failed_self_test_is_recalled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
