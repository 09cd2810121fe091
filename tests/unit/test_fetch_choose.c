#include "support.h"

#include "model/fetch/choose.h"

#include <string.h>

#define SHA1 "0123456789abcdef0123456789abcdef01234567"

static engram_listing listing;
static engram_gguf_choice choice;

static engram_status add_page(const char *json)
{
    return engram_listing_add(&listing, json, strlen(json), &test_error);
}

/* Replaces the listing with these paths, which spaces separate. */
static void offer(const char *paths)
{
    engram_listing_free(&listing);
    for (size_t n; (n = strcspn(paths, " ")) > 0; paths += n + (paths[n] == ' ')) {
        engram_buffer page = {0};
        engram_buffer_printf(&page, "[{\"type\":\"file\",\"size\":1,\"path\":\"%.*s\"}]", (int)n,
                             paths);
        assert_ok(add_page(engram_buffer_text(&page)));
        engram_buffer_free(&page);
    }
}

static engram_status choose(const char *quant)
{
    return engram_gguf_choose(&listing, quant, &choice, &test_error);
}

static const char *chosen(const char *quant)
{
    assert_ok(choose(quant));
    return choice.first ? choice.first->path : "none";
}

static void reads_checksums(void **state)
{
    (void)state;
    offer("");
    assert_ok(add_page("[{\"type\":\"directory\",\"path\":\"d\"},"
                       "{\"type\":\"file\",\"path\":\"d/a\",\"size\":5,\"oid\":\"" SHA1 "\"},"
                       "{\"type\":\"file\",\"path\":\"b\",\"size\":6,\"oid\":\"" SHA1 "\","
                       "\"lfs\":{\"oid\":\"../withheld\"}}]"));
    require(listing.n_files == 2 && !listing.files[0].lfs && listing.files[1].lfs);
    assert_string_equal(listing.files[0].checksum.text, SHA1);
    assert_string_equal(listing.files[1].checksum.text, "");
    assert_fails(add_page("<html>"), ENGRAM_ERR_NETWORK, "malformed");
    assert_fails(add_page("[{\"type\":\"file\",\"path\":\"a\",\"size\":-1}]"), ENGRAM_ERR_NETWORK,
                 "malformed");
}

static void drops_unsafe_paths(void **state)
{
    (void)state;
    offer("../a /a a/../b a//b a/ . a\\u001b[2J .gitattributes");
    require(listing.n_files == 1);
    assert_string_equal(listing.files[0].path, ".gitattributes");
}

static void matches_quantisations_exactly(void **state)
{
    (void)state;
    offer("m-BF16.gguf m.f16.gguf m_Q4_K_M.gguf m-IQ4_XS.gguf m-UD-Q4_K_XL.gguf Q6_K/m.gguf");
    assert_string_equal(chosen("f16"), "m.f16.gguf");
    assert_string_equal(chosen("ud-q4_k_xl"), "m-UD-Q4_K_XL.gguf");
    assert_string_equal(chosen("q6_k"), "Q6_K/m.gguf");
    assert_fails(choose("q4_k"), ENGRAM_ERR_NOT_FOUND,
                 "on offer: bf16, f16, q4_k_m, iq4_xs, ud-q4_k_xl, q6_k");
}

static void has_a_default(void **state)
{
    (void)state;
    offer("m-f16.gguf m-q8_0.gguf m-q4_k_m-00001-of-00002.gguf m-q4_k_m.gguf");
    assert_string_equal(chosen(""), "m-q4_k_m.gguf");
    offer("m-f16.gguf m-q8_0.gguf mmproj-q4_k_m.gguf");
    assert_string_equal(chosen(""), "m-q8_0.gguf");
    offer("imatrix.gguf some-model.gguf");
    assert_string_equal(chosen(""), "some-model.gguf");
    offer("model.safetensors mmproj-f16.gguf");
    assert_string_equal(chosen("f16"), "none");
    offer("m-q2_k.gguf m-iq1_s.gguf");
    assert_fails(choose(""), ENGRAM_ERR_NOT_FOUND,
                 "no default quantisation; on offer: q2_k, iq1_s");
}

static void finds_parts(void **state)
{
    (void)state;
    offer("q/m-q8_0-00002-of-00003.gguf q/m-q8_0-00001-of-00003.gguf");
    assert_string_equal(chosen(""), "q/m-q8_0-00001-of-00003.gguf");
    assert_int_equal(choice.name.n_parts, 3);
    const engram_hub_file *part = NULL;
    assert_ok(engram_gguf_part(&listing, &choice, 2, &part, &test_error));
    assert_ptr_equal(part, &listing.files[0]);
    assert_fails(engram_gguf_part(&listing, &choice, 3, &part, &test_error), ENGRAM_ERR_NOT_FOUND,
                 "q/m-q8_0-00003-of-00003.gguf is missing");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_checksums),
        cmocka_unit_test(drops_unsafe_paths),
        cmocka_unit_test(matches_quantisations_exactly),
        cmocka_unit_test(has_a_default),
        cmocka_unit_test(finds_parts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
