#include "support.h"

#include "base/half.h"
#include "exchange/ids.h"
#include "exchange/npy.h"
#include "exchange/vectors.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

#define HEADER(descr, shape) "{'descr': " descr ", 'fortran_order': False, 'shape': " shape ", }\n"

typedef struct {
    size_t size;
    bool big_endian, fortran_order;
    size_t n_rows, dim;
} layout;

static engram_buffer file;

static void start_npy(uint8_t version, const char *header)
{
    uint32_t length = (uint32_t)strlen(header);
    engram_buffer_truncate(&file, 0);
    engram_buffer_puts(&file, "\x93NUMPY");
    engram_buffer_put(&file, (uint8_t[]){version, 0}, 2);
    engram_buffer_put(&file, &length, version == 1 ? 2 : 4);
    engram_buffer_puts(&file, header);
}

static void put_item(uint64_t bits, size_t size, bool big_endian)
{
    for (size_t i = 0; i < size; i++)
        engram_buffer_put(&file, &(uint8_t){(uint8_t)(bits >> 8 * (big_endian ? size - 1 - i : i))},
                          1);
}

static void put_number(double value, size_t size, bool big_endian)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    if (size == 4) bits = engram_float_bits((float)value);
    if (size == 2) bits = engram_half_from_float((float)value);
    put_item(bits, size, big_endian);
}

/* Every width holds it exactly. */
static float value_at(size_t row, size_t column)
{
    return (float)((row * 37 + column) % 2039) / 4 - 250;
}

static void write_npy(const layout *l)
{
    char header[128];
    snprintf(header, sizeof header, "{'descr': '%cf%zu', 'fortran_order': %s, 'shape': (%zu, %zu)}",
             l->big_endian ? '>' : '<', l->size, l->fortran_order ? "True" : "False", l->n_rows,
             l->dim);
    start_npy(1, header);
    for (size_t i = 0; i < l->n_rows * l->dim; i++)
        put_number(l->fortran_order ? value_at(i % l->n_rows, i / l->n_rows)
                                    : value_at(i / l->dim, i % l->dim),
                   l->size, l->big_endian);
}

static void write_fvecs(size_t n_rows, const uint32_t *dims)
{
    engram_buffer_truncate(&file, 0);
    for (size_t row = 0; row < n_rows; row++) {
        engram_buffer_put_u32(&file, dims[row]);
        for (size_t j = 0; j < dims[row]; j++) engram_buffer_put_f32(&file, value_at(row, j));
    }
}

static engram_status open_file(const char *name, engram_vectors **out)
{
    FILE *stream = tmpfile();
    require(stream && pwrite(fileno(stream), file.data, file.size, 0) == (ssize_t)file.size);
    engram_status st = engram_vectors_open(fileno(stream), name, out, &test_error);
    fclose(stream);
    return st;
}

static engram_status read_file(const char *name)
{
    engram_vectors *vectors = NULL;
    engram_status st = open_file(name, &vectors);
    for (engram_chunk chunk = {0}; st == ENGRAM_OK && !chunk.last;)
        st = engram_vectors_next(vectors, 16, &chunk, &test_error);
    engram_vectors_close(vectors);
    return st;
}

static void check_and_close(engram_vectors *vectors, size_t n_rows, size_t dim, size_t chunk_size)
{
    assert_int_equal(engram_vectors_count(vectors), n_rows);
    assert_int_equal(engram_vectors_dim(vectors), dim);
    size_t row = 0;
    for (engram_chunk chunk = {0}; !chunk.last; row += chunk.n) {
        assert_ok(engram_vectors_next(vectors, chunk_size, &chunk, &test_error));
        require(chunk.rows && chunk.first_row == row);
        require(chunk.n == 1 || chunk.n * dim * sizeof(float) <= chunk_size);
        for (size_t i = 0; i < chunk.n * dim; i++)
            require(chunk.rows[i] == value_at(row + i / dim, i % dim));
    }
    assert_int_equal(row, n_rows);
    engram_vectors_close(vectors);
}

static void check_file(size_t n_rows, size_t dim)
{
    const size_t chunk_sizes[] = {1, 1000, 1 << 20};
    for (size_t i = n_rows > 100; i < ENGRAM_COUNT(chunk_sizes); i++) {
        engram_vectors *vectors = NULL;
        assert_ok(open_file("v", &vectors));
        check_and_close(vectors, n_rows, dim, chunk_sizes[i]);
    }
}

static void reads_every_layout(void **state)
{
    (void)state;
    const size_t shapes[][2] = {{0, 5}, {1, 1}, {7, 16}, {4100, 19}, {2, 4100}};
    for (size_t i = 0; i < ENGRAM_COUNT(shapes); i++)
        for (size_t size = 2; size <= 8; size *= 2)
            for (unsigned flags = 0; flags < 4; flags++) {
                write_npy(&(layout){size, flags & 1, flags & 2, shapes[i][0], shapes[i][1]});
                check_file(shapes[i][0], shapes[i][1]);
            }
    write_fvecs(4, (uint32_t[]){3, 3, 3, 3});
    check_file(4, 3);
}

static void reads_every_spelling_of_a_header(void **state)
{
    (void)state;
    static const char *const headers[] = {
        HEADER("'<f4'", "(1, 2)"),
        HEADER("'=f4'", "(2,)"),
        HEADER("'f4'", "(1L, 2L)"),
        "{\"shape\":(2,),\"fortran_order\":True,\"descr\":\"<f4\"}      \n",
    };
    for (size_t i = 0; i < ENGRAM_COUNT(headers); i++)
        for (uint8_t version = 1; version <= 3; version++) {
            start_npy(version, headers[i]);
            put_number(value_at(0, 0), 4, false);
            put_number(value_at(0, 1), 4, false);
            check_file(1, 2);
        }
}

static void reads_a_pipe(void **state)
{
    (void)state;
    int ends[2];
    write_npy(&(layout){8, .fortran_order = true, .n_rows = 5, .dim = 3});
    require(pipe(ends) == 0 && write(ends[1], file.data, file.size) == (ssize_t)file.size);
    close(ends[1]);
    engram_vectors *vectors = NULL;
    assert_ok(engram_vectors_open(ends[0], "pipe", &vectors, &test_error));
    close(ends[0]);
    check_and_close(vectors, 5, 3, 24);
}

static void refuses_other_arrays(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {HEADER("'<i8'", "(1, 2)"), "integers (int64)"},
        {HEADER("'|O'", "(2,)"), "Python objects"},
        {HEADER("'<U3'", "(2,)"), "strings"},
        {HEADER("'<c8'", "(2,)"), "complex"},
        {HEADER("'<f16'", "(2,)"), "dtype <f16"},
        {HEADER("[('a', '<f4')]", "(2,)"), "structured"},
        {HEADER("'<f4'", "(1, 1, 2)"), "3-D"},
        {HEADER("'<f4'", "()"), "0-D"},
    };
    for (size_t i = 0; i < ENGRAM_COUNT(cases); i++) {
        start_npy(1, cases[i][0]);
        assert_fails(read_file("v"), ENGRAM_ERR_UNSUPPORTED, cases[i][1]);
    }
    start_npy(4, HEADER("'<f4'", "(0, 2)"));
    assert_fails(read_file("v"), ENGRAM_ERR_UNSUPPORTED, "version 4.0");
}

static void refuses_malformed_headers(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", "malformed"},
        {"{}", "malformed"},
        {"{'descr': '<f4', 'shape': (0, 2)}", "malformed"},
        {HEADER("'<f4'", "(0, 2)") "x", "malformed"},
        {HEADER("'<f4', 'descr': '<f8'", "(0, 2)"), "malformed"},
        {HEADER("'<f4', 'colour': 'red'", "(0, 2)"), "malformed"},
        {HEADER("'<f4'", "(-1, 2)"), "malformed"},
        {HEADER("'<f4'", "(0 2)"), "malformed"},
        {HEADER("'<f4'", "(18446744073709551616, 2)"), "malformed"},
        {HEADER("'<f4'", "(4294967296, 4294967296)"), "impossible shape"},
        {HEADER("'<f4'", "(3, 0)"), "0 dimensions"},
    };
    for (size_t i = 0; i < ENGRAM_COUNT(cases); i++) {
        start_npy(1, cases[i][0]);
        assert_fails(read_file("v"), ENGRAM_ERR_INVALID, cases[i][1]);
    }
}

static void refuses_the_wrong_size(void **state)
{
    (void)state;
    write_npy(&(layout){4, .n_rows = 2, .dim = 3});
    engram_buffer_puts(&file, "\n");
    assert_fails(read_file("v"), ENGRAM_ERR_INVALID, "v: trailing bytes");
    for (size_t size = file.size - 2; size >= 6; size--) {
        engram_buffer_truncate(&file, size);
        assert_fails(read_file("v"), ENGRAM_ERR_INVALID, "v: cut short");
    }
}

static void names_the_row_beyond_floats(void **state)
{
    (void)state;
    for (int fortran = 0; fortran < 2; fortran++) {
        write_npy(&(layout){8, .fortran_order = fortran, .n_rows = 5, .dim = 3});
        engram_buffer_truncate(&file, file.size - 2 * sizeof(double));
        put_number(-1e39, 8, false);
        put_number(INFINITY, 8, false);
        assert_fails(read_file("v"), ENGRAM_ERR_INVALID,
                     fortran ? "v: row 3: -1e+39 is beyond" : "v: row 4: -1e+39 is beyond");
    }
}

static void refuses_bad_fvecs(void **state)
{
    (void)state;
    write_fvecs(3, (uint32_t[]){3, 3, 4});
    assert_fails(read_file("v"), ENGRAM_ERR_INVALID, "row 2: the .fvecs dimension changes from 3");
    write_fvecs(3, (uint32_t[]){3, 2, 4}); /* as long as three rows of 3 */
    assert_fails(read_file("v"), ENGRAM_ERR_INVALID, "row 1: the .fvecs dimension changes from 3");
    write_fvecs(2, (uint32_t[]){3, 3});
    assert_fails(read_file("truth.IVECS"), ENGRAM_ERR_UNSUPPORTED, "integers");
    engram_buffer_truncate(&file, file.size - 1);
    assert_fails(read_file("v"), ENGRAM_ERR_INVALID, "row 1: cut short");
}

static void says_what_else_a_file_is(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", "empty"},
        {"PK\3\4", ".npz"},
        {"\x1F\x8B\x08\x08", "gzip"},
        {"0.5,0.25\r\n", "text"},
        {"\x89HDF\r\n\x1A\n\1", "not a .npy or .fvecs file"},
    };
    for (size_t i = 0; i < ENGRAM_COUNT(cases); i++) {
        engram_buffer_truncate(&file, 0);
        engram_buffer_puts(&file, cases[i][0]);
        assert_fails(read_file("v.npy"), ENGRAM_ERR_INVALID, cases[i][1]);
    }
}

static void reads_ids_from_text(void **state)
{
    (void)state;
    static const char *const texts[] = {
        "\n0\n \t0120 \n \n18446744073709551615",
        "\"id\",\n\"0\",\n120;;\n,,\n18446744073709551615\n",
        "# 3 ids\n0.0\n1.200000000000000000e+02\n18446744073709551615\n",
    };
    const uint64_t expected[] = {0, 120, UINT64_MAX};
    for (size_t i = 0; i < ENGRAM_COUNT(texts); i++) {
        engram_buffer ids = {0};
        assert_ok(engram_ids_from_text(texts[i], &ids, &test_error));
        assert_int_equal(engram_n_ids(&ids), 3);
        assert_memory_equal(ids.data, expected, sizeof expected);
        engram_buffer_free(&ids);
    }
}

static void refuses_doubtful_ids(void **state)
{
    (void)state;
    static const char *const bad[] = {
        "-1",
        "1.5",
        "1 2",
        "1,234",
        "1.000",
        "id",
        "1.0e+",
        "1.0e-01",
        "1.25e+01",
        "1.23457E+11",
        "9007199254740992.0",
        "18446744073709551616",
    };
    engram_buffer ids = {0};
    for (size_t i = 0; i < ENGRAM_COUNT(bad); i++) {
        char text[64];
        snprintf(text, sizeof text, "1\n\n%s\n2\n", bad[i]);
        assert_fails(engram_ids_from_text(text, &ids, &test_error), ENGRAM_ERR_INVALID, "line 3");
    }
    assert_fails(engram_ids_from_text("l23\n4", &ids, &test_error), ENGRAM_ERR_INVALID, "line 1");
    engram_buffer_free(&ids);
}

static void finds_a_duplicate_id(void **state)
{
    (void)state;
    engram_buffer ids = {0};
    assert_ok(engram_ids_check_distinct(&ids, &test_error));
    assert_ok(engram_ids_from_text("9\n18446744073709551615\n3\n", &ids, &test_error));
    assert_ok(engram_ids_check_distinct(&ids, &test_error));
    engram_buffer_put_u64(&ids, UINT64_MAX);
    assert_fails(engram_ids_check_distinct(&ids, &test_error), ENGRAM_ERR_INVALID,
                 "duplicate id 18446744073709551615, in rows 1 and 3");
    engram_buffer_free(&ids);
}

/* Reads 1, and then an integer with every bit set. */
static engram_status read_two_ids(char kind, size_t size, bool big_endian, engram_buffer *ids)
{
    char header[128];
    snprintf(header, sizeof header, HEADER("'%c%c%zu'", "(2, 1)"), big_endian ? '>' : '<', kind,
             size);
    start_npy(1, header);
    put_item(1, size, big_endian);
    put_item(UINT64_MAX, size, big_endian);
    engram_buffer_truncate(ids, 0);
    return engram_ids_from_npy(file.data, file.size, ids, &test_error);
}

static void reads_ids_from_npy(void **state)
{
    (void)state;
    engram_buffer ids = {0};
    for (size_t size = 1; size <= 8; size *= 2)
        for (int big_endian = 0; big_endian < 2; big_endian++) {
            const uint64_t expected[] = {1, UINT64_MAX >> (64 - 8 * size)};
            assert_ok(read_two_ids('u', size, big_endian, &ids));
            assert_memory_equal(ids.data, expected, sizeof expected);
            assert_fails(read_two_ids('i', size, big_endian, &ids), ENGRAM_ERR_INVALID,
                         "row 1: the id is negative");
        }
    assert_fails(read_two_ids('f', 8, false, &ids), ENGRAM_ERR_UNSUPPORTED, "must be integers");
    start_npy(1, HEADER("'<i8'", "(0, 2)"));
    assert_fails(engram_ids_from_npy(file.data, file.size, &ids, &test_error), ENGRAM_ERR_INVALID,
                 "2 columns");
    engram_buffer_free(&ids);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_every_layout),
        cmocka_unit_test(reads_every_spelling_of_a_header),
        cmocka_unit_test(reads_a_pipe),
        cmocka_unit_test(refuses_other_arrays),
        cmocka_unit_test(refuses_malformed_headers),
        cmocka_unit_test(refuses_the_wrong_size),
        cmocka_unit_test(names_the_row_beyond_floats),
        cmocka_unit_test(refuses_bad_fvecs),
        cmocka_unit_test(says_what_else_a_file_is),
        cmocka_unit_test(reads_ids_from_text),
        cmocka_unit_test(refuses_doubtful_ids),
        cmocka_unit_test(finds_a_duplicate_id),
        cmocka_unit_test(reads_ids_from_npy),
    };
    int n_failed = cmocka_run_group_tests(tests, NULL, NULL);
    engram_buffer_free(&file);
    return n_failed;
}
