/* Certificates, bundles, and the files of the ENGRAM paper and its package. */
#include "support.h"

#include "base/file.h"
#include "exchange/bundle.h"
#include "exchange/certificate.h"
#include "exchange/egr1.h"
#include "exchange/halves.h"
#include "exchange/kv_tensors.h"
#include "exchange/paper.h"

#include <jansson.h>
#include <stdlib.h>

static const float numbers[] = {0.5F, -2, 0.25F, 127.0F / 64};
static const char row[] = "{\"_id\":\"ferry\",\"text\":\"It leaves at nine.\"}\n";

typedef engram_status parser_fn(const void *bytes, size_t n);

static engram_status parse_certificate(const void *bytes, size_t n)
{
    return engram_certificate_parse(bytes, n, &(engram_certificate){0}, &test_error);
}

static engram_status parse_paper(const void *bytes, size_t n)
{
    engram_paper paper;
    engram_status st = engram_paper_parse(bytes, n, &paper, &test_error);
    json_decref(paper.metadata);
    return st;
}

static engram_status parse_egr1(const void *bytes, size_t n)
{
    return engram_egr1_parse(bytes, n, &(engram_egr1){0}, &test_error);
}

static engram_status parse_tensors(const void *bytes, size_t n)
{
    engram_kv_tensors file;
    engram_status st = engram_kv_tensors_parse(bytes, n, &file, &test_error);
    engram_safetensors_free(&file.header);
    return st;
}

static engram_status parse_bundle(const void *bytes, size_t n)
{
    engram_bundle_reader r = {bytes, n};
    engram_status st = engram_bundle_parse(&r, &test_error);
    return st == ENGRAM_OK ? engram_bundle_verify(&r, NULL, &test_error) : st;
}

/* From a copy of just that size, so that a sanitizer sees any overrun. */
static void expect_refusal(parser_fn *parse, const void *bytes, size_t n)
{
    void *copy = malloc(n);
    require(copy);
    engram_status st = parse(memcpy(copy, bytes, n), n);
    free(copy);
    require(st != ENGRAM_OK && strncmp(test_error.message, "at byte ", 8) == 0);
}

/* `whole` is a length at which a format without a checksum is complete. */
static void expect_cuts_refused(parser_fn *parse, const engram_buffer *file, size_t whole)
{
    assert_ok(parse(file->data, file->size));
    for (size_t n = ENGRAM_SAFETENSORS_PREFIX + 1; n < file->size; n++)
        if (n != whole) expect_refusal(parse, file->data, n);
}

static void expect_flips_refused(parser_fn *parse, engram_buffer *file, size_t first)
{
    uint8_t *bytes = file->data;
    for (size_t bit = 8 * first; bit < 8 * file->size; bit++) {
        bytes[bit / 8] ^= (uint8_t)(1 << bit % 8);
        expect_refusal(parse, bytes, file->size);
        bytes[bit / 8] ^= (uint8_t)(1 << bit % 8);
    }
}

static void expect_golden(const char *name, const engram_buffer *fresh)
{
    engram_buffer golden = {0};
    test_golden(name, fresh, &golden);
    assert_int_equal(golden.size, fresh->size);
    assert_memory_equal(golden.data, fresh->data, fresh->size);
    engram_buffer_free(&golden);
}

static void expect_newer_refused(parser_fn *parse, engram_buffer *file)
{
    ((uint8_t *)file->data)[4]++;
    assert_fails(parse(file->data, file->size), ENGRAM_ERR_UNSUPPORTED, "at byte 4: ");
}

static void certificates(void **state)
{
    (void)state;
    for (int int8 = 0; int8 <= 1; int8++) {
        engram_certificate c = {{{7}}, "ferry", "Times", "{\"a\":1}", "tiny", "whitened", int8, 4};
        engram_certificate read;
        engram_buffer file = {0};
        memcpy(c.fingerprint, numbers, sizeof numbers);
        assert_ok(engram_certificate_write(&c, &file, &test_error));
        assert_int_equal(file.size, engram_certificate_size(&c));
        expect_golden(int8 ? "certificate-int8-v1.bin" : "certificate-f16-v1.bin", &file);
        assert_ok(engram_certificate_parse(file.data, file.size, &read, &test_error));
        assert_string_equal(read.metadata, c.metadata);
        for (size_t i = 0; i < c.dim; i++)
            assert_float_equal(read.fingerprint[i], numbers[i], 0.01);
        expect_cuts_refused(parse_certificate, &file, 0);
        expect_flips_refused(parse_certificate, &file, 0);
        engram_buffer_printf(&file, "%1000s", "");
        assert_fails(parse_certificate(file.data, file.size), ENGRAM_ERR_LIMIT, "limit of 1023");
        expect_newer_refused(parse_certificate, &file);
        engram_buffer_free(&file);
    }
}

static void the_papers_files(void **state)
{
    (void)state;
    engram_paper paper = {0, 30, 2, .metadata = json_pack("{ss}", "id", "ferry")}, read;
    engram_buffer file = {0};
    memcpy(paper.fingerprint, numbers, sizeof numbers);
    assert_ok(engram_paper_write(&paper, &file, &test_error));
    expect_golden("paper-v1.2.bin", &file);
    assert_ok(engram_paper_parse(file.data, file.size, &read, &test_error));
    assert_memory_equal(read.fingerprint, numbers, sizeof numbers);
    assert_true(read.n_layers == 30 && json_equal(read.metadata, paper.metadata));
    expect_cuts_refused(parse_paper, &file, 0);
    expect_newer_refused(parse_paper, &file);
    json_decref(paper.metadata);
    json_decref(read.metadata);
    engram_buffer_free(&file);
}

static void egr1_files(void **state)
{
    (void)state;
    engram_buffer halves = {0}, file = {0};
    engram_halves_put(&halves, numbers, ENGRAM_COUNT(numbers));
    engram_egr1 egr1 = {"00",    "2025-01-01T00:00:00", "tiny", "It leaves at nine.",
                        "ferry", .length = 18};
    egr1.fourier = egr1.fourier_v2 = (engram_egr1_vector){halves.data, ENGRAM_COUNT(numbers)};
    assert_ok(engram_egr1_write(&egr1, &file, &test_error));
    expect_golden("egr1-v1.bin", &file);
    expect_cuts_refused(parse_egr1, &file, file.size - 3 - halves.size);
    expect_newer_refused(parse_egr1, &file);
    engram_buffer_free(&halves);
    engram_buffer_free(&file);
}

static void the_packages_own_files(void **state)
{
    (void)state;
    engram_buffer file = {0};
    engram_egr1 egr1;
    test_golden("engram-kv/summary.egr1", NULL, &file);
    assert_ok(engram_egr1_parse(file.data, file.size, &egr1, &test_error));
    assert_string_equal(egr1.description, "The ferry leaves at nine.");
    assert_true(egr1.fourier_v2.dim == 4 && engram_half_at(egr1.fourier_v2.halves, 6) == 0.5F);
    engram_buffer_free(&file);
    test_golden("engram-kv/layer_delta.eng", NULL, &file);
    expect_cuts_refused(parse_tensors, &file, 0);
    engram_buffer_free(&file);
}

static void write_bundle(const char *path)
{
    engram_draft draft;
    engram_bundle_writer w;
    engram_bundle_entry entry = {{{1}}, row, strlen(row)};
    assert_ok(engram_draft_start(path, 0600, &draft, &test_error));
    assert_ok(engram_bundle_start(&w, &draft, &test_error));
    w.bundle = (engram_bundle){"tiny", {{2}}, {[ENGRAM_BUNDLE_KEYS] = {{{3}}}}};
    for (engram_bundle_part part = 0; part < ENGRAM_BUNDLE_N_PARTS; part++)
        assert_ok(engram_bundle_put(&w, part, &entry, &test_error));
    assert_ok(engram_draft_end(&draft, engram_bundle_end(&w, ENGRAM_OK, &test_error), &test_error));
}

static void bundles(void **folder)
{
    engram_buffer file = {0};
    write_bundle(test_path(*folder, "a.eng"));
    assert_ok(engram_file_read(test_path(*folder, "a.eng"), SIZE_MAX, &file, &test_error));
    expect_golden("bundle-v1.bin", &file);
    engram_bundle_reader r = {file.data, file.size};
    assert_ok(engram_bundle_parse(&r, &test_error));
    for (size_t i = 0; i < ENGRAM_BUNDLE_N_PARTS; i++)
        assert_int_equal(r.bundle.parts[i].n_entries, 1);
    expect_cuts_refused(parse_bundle, &file, 0);
    expect_flips_refused(parse_bundle, &file, r.bundle.parts[0].offset);
    engram_buffer_free(&file);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(certificates), cmocka_unit_test(the_papers_files),
        cmocka_unit_test(egr1_files),   cmocka_unit_test(the_packages_own_files),
        test_in_folder(bundles),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
