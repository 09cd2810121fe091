#include "support.h"

#include "exchange/safetensors.h"

#include <string.h>

#define TENSOR(name, dtype, shape, offsets)                                                        \
    "\"" name "\":{\"dtype\":\"" dtype "\",\"shape\":" shape ",\"data_offsets\":" offsets "}"

/* Parses the header of a file that has n_data more bytes. */
static engram_status parse(const char *json, uint64_t n_data, engram_safetensors *out)
{
    engram_buffer bytes = {0};
    engram_buffer_put_u64(&bytes, strlen(json));
    engram_buffer_puts(&bytes, json);
    engram_status st =
        engram_safetensors_parse(bytes.data, bytes.size, bytes.size + n_data, out, &test_error);
    engram_buffer_free(&bytes);
    return st;
}

static void finds_tensors(void **state)
{
    (void)state;
    /* clang-format off */
    const char *json = "{\"__metadata__\":{\"format\":\"pt\"},"
                       TENSOR("matrix", "BF16", "[2,3]", "[4,16]") ","
                       TENSOR("empty", "U8", "[0]", "[4,4]") ","
                       TENSOR("scalar", "F32", "[]", "[0,4]") "}  ";
    /* clang-format on */
    engram_safetensors file;
    assert_ok(parse(json, 16, &file));
    assert_int_equal(file.n_tensors, 3);
    assert_null(engram_safetensors_find(&file, "__metadata__"));

    const engram_safetensor *matrix = engram_safetensors_find(&file, "matrix");
    require(matrix && matrix->n_dims == 2 && matrix->shape[0] == 2 && matrix->shape[1] == 3);
    assert_string_equal(matrix->dtype, "BF16");
    assert_int_equal(matrix->offset, ENGRAM_SAFETENSORS_PREFIX + strlen(json) + 4);
    assert_int_equal(matrix->size, 12);
    engram_safetensors_free(&file);
}

static void refuses_malformed_headers(void **state)
{
    (void)state;
    static const struct {
        const char *json, *words;
    } cases[] = {
        {"[]", "not an object"},
        {"{", "malformed header"},
        {"{\"a\":1}", "expected dtype"},
        {"{" TENSOR("a", "U8", "[4]", "[0,4,8]") "}", "expected dtype"},
        {"{" TENSOR("a", "U8", "[-4]", "[0,4]") "}", "impossible shape"},
        {"{" TENSOR("a", "U8", "[4294967296,4294967296]", "[0,0]") "}", "impossible shape"},
        {"{" TENSOR("a", "U8", "[1,1,1,1,1,1,1,1,4]", "[0,4]") "}", "impossible shape"},
        {"{" TENSOR("a", "F32", "[4]", "[0,4]") "}", "do not fit"},
        {"{" TENSOR("a", "U8", "[4]", "[-4,0]") "}", "do not fit"},
        {"{" TENSOR("a", "U8", "[3]", "[1,4]") "}", "a gap"},
        {"{" TENSOR("a", "U8", "[4]", "[0,4]") "," TENSOR("b", "U8", "[1]", "[3,4]") "}",
         "overlap"},
        {"{" TENSOR("a", "U8", "[2]", "[0,2]") "," TENSOR("a", "U8", "[2]", "[2,4]") "}",
         "duplicate"},
        {"{" TENSOR("a", "U8", "[3]", "[0,3]") "}", "bytes, found"},
        {"{" TENSOR("a", "U8", "[5]", "[0,5]") "}", "bytes, found"},
    };
    engram_safetensors file;
    for (size_t i = 0; i < ENGRAM_COUNT(cases); i++)
        assert_fails(parse(cases[i].json, 4, &file), ENGRAM_ERR_INVALID, cases[i].words);
    assert_fails(parse("{" TENSOR("a", "F3", "[4]", "[0,4]") "}", 4, &file), ENGRAM_ERR_UNSUPPORTED,
                 "unknown type F3");
}

static void refuses_short_input(void **state)
{
    (void)state;
    static const char bytes[] = "\2\0\0\0\0\0\0\0{}";
    engram_safetensors file;
    assert_fails(engram_safetensors_parse(bytes, 7, 10, &file, &test_error), ENGRAM_ERR_INVALID,
                 "not a safetensors file");
    assert_fails(engram_safetensors_parse(bytes, 9, 9, &file, &test_error), ENGRAM_ERR_INVALID,
                 "not a safetensors file");
    assert_fails(engram_safetensors_parse(bytes, 9, 10, &file, &test_error), ENGRAM_ERR_INVALID,
                 "cut short");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_tensors),
        cmocka_unit_test(refuses_malformed_headers),
        cmocka_unit_test(refuses_short_input),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
