#include "support.h"

#include "exchange/prints_file.h"

#include <string.h>

#define PART(array)                                                                                \
    {                                                                                              \
        array, sizeof(array)                                                                       \
    }

static const uint16_t vectors[] = {0x3C00, 0xC000, 0x3800, 0, 0x4200, 0xB400};
static const uint16_t anchors[] = {0x3C00, 0, 0, 0x3C00};
static const uint32_t counts[] = {2, 1};
static const char ids[] = "boiler\0caf\xC3\xA9", titles[] = "Boiler\0";

static const engram_prints_file sound = {
    "tiny.gguf", "whitened", {{1}},
    {{2}},       2,          {PART(vectors), PART(anchors), PART(counts), PART(ids), PART(titles)},
};

static void assert_is_sound(const engram_prints_file *file)
{
    assert_string_equal(file->kind, sound.kind);
    assert_memory_equal(&file->space, &sound.space, sizeof sound.space);
    assert_int_equal(file->dim, sound.dim);
    for (size_t i = 0; i < ENGRAM_PRINTS_N_PARTS; i++) {
        assert_int_equal(file->parts[i].size, sound.parts[i].size);
        assert_memory_equal(file->parts[i].bytes, sound.parts[i].bytes, sound.parts[i].size);
    }
}

static void the_golden_file_is_read_and_never_misread(void **state)
{
    (void)state;
    engram_buffer fresh = {0}, golden = {0};
    engram_prints_file file;
    assert_ok(engram_prints_file_write(&sound, &fresh, &test_error));
    test_golden("fingerprints-v1.bin", &fresh, &golden);
    assert_ok(engram_prints_file_parse(golden.data, golden.size, &file, &test_error));
    assert_is_sound(&file);
    assert_string_equal(file.model, sound.model);
    engram_prints_file_free(&file);

    uint8_t *bytes = golden.data;
    for (size_t i = 0; i < golden.size; i++) {
        assert_int_not_equal(engram_prints_file_parse(bytes, i, &file, NULL), ENGRAM_OK);
        engram_prints_file_free(&file);
        bytes[i] ^= 1;
        if (engram_prints_file_parse(bytes, golden.size, &file, NULL) == ENGRAM_OK)
            assert_is_sound(&file);
        engram_prints_file_free(&file);
        bytes[i] ^= 1;
    }
    engram_buffer_free(&fresh);
    engram_buffer_free(&golden);
}

static void parts_that_disagree_are_named(void **state)
{
    (void)state;
    const struct {
        engram_prints_part part;
        const void *bytes;
        size_t size;
        const char *words;
    } faults[] = {
        {ENGRAM_PRINTS_COUNTS, (const uint32_t[]){2, 2}, 8, "counts do not fit"},
        {ENGRAM_PRINTS_COUNTS, (const uint32_t[]){3, 0}, 8, "counts do not fit"},
        {ENGRAM_PRINTS_IDS, "one", 4, "ids: expected"},
        {ENGRAM_PRINTS_IDS, "one\0two", 7, "ids: expected"},
        {ENGRAM_PRINTS_IDS, "one\0", 5, "ids: expected"},
        {ENGRAM_PRINTS_TITLES, "\xFF\0", 3, "titles: expected"},
        {ENGRAM_PRINTS_ANCHORS, (const uint16_t[]){0, 0x7C00}, 4, "anchors: a number"},
        {ENGRAM_PRINTS_ANCHORS, "", 0, "no anchors"},
    };
    for (size_t i = 0; i < ENGRAM_COUNT(faults); i++) {
        engram_prints_file file = sound;
        engram_buffer bytes = {0};
        file.parts[faults[i].part].bytes = faults[i].bytes;
        file.parts[faults[i].part].size = faults[i].size;
        assert_ok(engram_prints_file_write(&file, &bytes, &test_error));
        assert_fails(engram_prints_file_parse(bytes.data, bytes.size, &file, &test_error),
                     ENGRAM_ERR_INVALID, faults[i].words);
        engram_prints_file_free(&file);
        engram_buffer_free(&bytes);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_golden_file_is_read_and_never_misread),
        cmocka_unit_test(parts_that_disagree_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
