#include "support.h"

#include "base/file.h"
#include "model/fetch/cache.h"
#include "model/fetch/locate.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void assert_located(const char *name, const char *want)
{
    char *path = NULL;
    assert_ok(engram_model_locate(name, NULL, &path, &test_error));
    assert_string_equal(path, want);
    free(path);
}

static engram_status locate(const char *name)
{
    char *path = NULL;
    engram_status st = engram_model_locate(name, NULL, &path, &test_error);
    free(path);
    return st;
}

static void parses_names(void **state)
{
    (void)state;
    engram_model_name name;
    assert_ok(engram_model_name_parse("SmolLM2-1.7b:Q4_0", &name, &test_error));
    assert_string_equal(name.repo, "HuggingFaceTB/SmolLM2-1.7B-Instruct");
    assert_string_equal(name.quant, "q4_0");
    assert_ok(engram_model_name_parse("Some_one/model-3.1", &name, &test_error));
    assert_string_equal(name.repo, "Some_one/model-3.1");
    assert_string_equal(name.quant, "");

    static const char *const unknown[] = {"", "smollm2", "a/", "a/..", "../a", "a/b/c", "a/b?c"};
    for (size_t i = 0; i < ENGRAM_COUNT(unknown); i++)
        assert_fails(engram_model_name_parse(unknown[i], &name, &test_error), ENGRAM_ERR_NOT_FOUND,
                     "smollm2-135m, smollm2-360m, smollm2-1.7b");
    assert_fails(engram_model_name_parse("a/b:", &name, &test_error), ENGRAM_ERR_INVALID, "colon");
    assert_fails(engram_model_name_parse("a/b:..", &name, &test_error), ENGRAM_ERR_INVALID,
                 "colon");
}

static void tells_files_from_names(void **state)
{
    require(chdir(*state) == 0);
    assert_ok(engram_folder_make(ENGRAM_DEFAULT_MODEL, &test_error));
    assert_false(engram_model_is_file(ENGRAM_DEFAULT_MODEL));
    assert_false(engram_model_is_file("owner/name"));
    assert_true(engram_model_is_file("owner/name.gguf"));
    assert_true(engram_model_is_file("./name"));
    assert_true(engram_model_is_file("a/b/c"));
    test_write(*state, "owner/name", "GGUF", 4);
    assert_true(engram_model_is_file("owner/name"));
}

static void makes_paths_absolute(void **state)
{
    require(chdir(*state) == 0);
    test_write(*state, "blobs/sha256-1f", "GGUF", 4);
    assert_located("blobs/../blobs/sha256-1f", test_path(*state, "blobs/sha256-1f"));
    require(symlink("blobs/sha256-1f", "m-00001-of-00002.gguf") == 0);
    assert_located("m-00001-of-00002.gguf", test_path(*state, "m-00001-of-00002.gguf"));
}

static void explains_bad_files(void **state)
{
    test_write(*state, "text", "some text", 9);
    test_write(*state, "empty", "", 0);
    assert_fails(locate(test_path(*state, "gone")), ENGRAM_ERR_NOT_FOUND, "no such model file");
    assert_fails(locate(*state), ENGRAM_ERR_INVALID, "a folder");
    assert_fails(locate(test_path(*state, "text")), ENGRAM_ERR_INVALID, "not a GGUF file");
    assert_fails(locate(test_path(*state, "empty")), ENGRAM_ERR_INVALID, "not a GGUF file");
}

static void finds_cached_models_offline(void **state)
{
    setenv("XDG_CACHE_HOME", *state, 1);
    const engram_model_name name = {"a/b", "q8_0"};
    engram_cache_slot slot;
    assert_ok(engram_cache_claim(&name, NULL, &slot, &test_error));
    test_write(slot.partial, "finished", "GGUF", 4);
    char *finished = (char *)test_path(slot.partial, "finished");
    assert_ok(engram_cache_publish(&slot, &finished, 1, &test_error));
    assert_ok(engram_cache_offer_default(&slot, &test_error));
    engram_cache_release(&slot);

    assert_located("a/b", test_path(*state, "engram/models/a/b/q8_0.gguf"));
    assert_located("a/b:Q8_0", test_path(*state, "engram/models/a/b/q8_0.gguf"));
    assert_fails(locate("a/b:q4_0"), ENGRAM_ERR_INVALID, "HF_ENDPOINT");
}

int main(void)
{
    setenv("HF_ENDPOINT", "nowhere", 1); /* any attempt to fetch fails before it connects */
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(parses_names),
        test_in_folder(tells_files_from_names),
        test_in_folder(makes_paths_absolute),
        test_in_folder(explains_bad_files),
        test_in_folder(finds_cached_models_offline),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
