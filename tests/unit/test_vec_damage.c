/* Files that are cut, changed, or not what this version wrote. */
#include "vec_support.h"

#include "vec/index/checksum.h"

#include <fcntl.h>
#include <unistd.h>

enum { DIM = 3, N = 260, HEADER_SIZE = 32 };

static const float query[DIM] = {1, 2, 3};

/* A snapshot and two changes, in which no row's reranking data goes unread. */
static engram_buffer make_file(const char *path, engram_vec_rerank rerank)
{
    float *rows = vec_draw((vec_source){DIM}, N, 1);
    engram_vec_options o = {.bits = 2, .rerank = rerank};
    engram_vec *index = vec_build(o, rows, N - 2, DIM);
    vec_save(index, path);
    ino_t first = vec_stat(path).st_ino;
    for (size_t i = N - 2; i < N; i++) {
        vec_add(index, rows + i * DIM, 1, NULL);
        if (!rerank) vec_remove_range(index, N - i, 1);
        vec_save(index, path);
        require(vec_stat(path).st_ino == first);
    }
    engram_vec_close(index);
    free(rows);
    return vec_read(path);
}

static engram_status try_open(const char *path)
{
    engram_vec *index;
    engram_status st =
        engram_vec_open(path, vec_complete(&(engram_vec_options){0}), &index, &test_error);
    assert_int_equal(st == ENGRAM_OK, index != NULL);
    engram_vec_close(index);
    return st;
}

static void every_truncation_is_noticed(void **state)
{
    const char *path = test_path(*state, "a");
    engram_buffer bytes = make_file(path, ENGRAM_VEC_RERANK_FLOAT);
    for (size_t n = bytes.size; n-- > 0;) {
        require(truncate(path, (off_t)n) == 0);
        if (n >= 4) assert_fails(try_open(path), ENGRAM_ERR_CORRUPT, "cut short");
        if (n > 0 && n < 4) assert_fails(try_open(path), ENGRAM_ERR_INVALID, "not an Engram");
        if (n == 0) assert_fails(try_open(path), ENGRAM_ERR_CORRUPT, "empty");
        require(strstr(test_error.message, path));
    }
    engram_buffer_free(&bytes);
}

static engram_status read_everything(engram_vec *index)
{
    uint64_t ids[N];
    size_t n_found;
    return engram_vec_search(index, query, 1, DIM, N, NULL, ids, NULL, &n_found, &test_error);
}

static void flip(int fd, const engram_buffer *bytes, size_t at, unsigned mask)
{
    uint8_t byte = (uint8_t)(((const uint8_t *)bytes->data)[at] ^ mask);
    require(pwrite(fd, &byte, 1, (off_t)at) == 1);
}

/* Returns the number of bytes whose change is noticed only when they are read. */
static size_t flip_each_byte(const char *path, engram_vec_rerank rerank)
{
    engram_buffer bytes = make_file(path, rerank);
    int fd = open(path, O_WRONLY);
    require(fd >= 0);
    size_t n_late = 0;
    for (size_t at = 0; at < bytes.size; at++) {
        flip(fd, &bytes, at, 1U << at % 8);
        engram_vec *index;
        engram_status st =
            engram_vec_open(path, vec_complete(&(engram_vec_options){0}), &index, &test_error);
        n_late += st == ENGRAM_OK;
        if (st == ENGRAM_OK)
            assert_fails(read_everything(index), ENGRAM_ERR_CORRUPT, "the reranking data of id");
        else if (at < 4)
            assert_fails(st, ENGRAM_ERR_INVALID, "not an Engram vector index");
        else
            assert_fails(st, ENGRAM_ERR_CORRUPT, "damaged");
        engram_vec_close(index);
        flip(fd, &bytes, at, 0);
    }
    assert_ok(try_open(path));
    close(fd);
    engram_buffer_free(&bytes);
    return n_late;
}

static void every_changed_byte_is_noticed(void **state)
{
    const char *path = test_path(*state, "a");
    assert_int_equal(flip_each_byte(path, ENGRAM_VEC_RERANK_NONE), 0);
    size_t n_late = flip_each_byte(path, ENGRAM_VEC_RERANK_FLOAT);
    engram_vec *index = vec_open(path);
    assert_int_equal(n_late, vec_describe(index).n_rerank_bytes);
    engram_vec_close(index);
}

static void damaged_reranking_data_is_not_copied_to_a_new_file(void **state)
{
    engram_buffer bytes = make_file(test_path(*state, "a"), ENGRAM_VEC_RERANK_SQ8);
    ((uint8_t *)bytes.data)[bytes.size - 20] ^= 1;
    test_write(*state, "a", bytes.data, bytes.size);
    engram_vec *index = vec_open(test_path(*state, "a"));
    assert_fails(engram_vec_save(index, test_path(*state, "b"), &test_error), ENGRAM_ERR_CORRUPT,
                 "id 259");
    assert_int_equal(access(test_path(*state, "b"), F_OK), -1);

    /* Removing the row mends the index. */
    vec_remove_range(index, 259, 1);
    assert_ok(read_everything(index));
    vec_save(index, test_path(*state, "b"));
    engram_vec_close(index);
    engram_buffer_free(&bytes);
}

/* A crash before the header is written leaves any part of a change behind the old index. */
static void what_an_unfinished_save_leaves_is_ignored_and_then_dropped(void **state)
{
    engram_buffer old = make_file(test_path(*state, "a"), ENGRAM_VEC_RERANK_FLOAT);
    engram_vec *index = vec_open(test_path(*state, "a"));
    vec_answers wanted = vec_ask(index, query, 1, N + 1);
    vec_add(index, query, 1, NULL);
    vec_save(index, test_path(*state, "a"));
    engram_vec_close(index);
    engram_buffer done = vec_read(test_path(*state, "a")), torn = {0};
    engram_buffer_put(&torn, done.data, done.size);
    engram_buffer_put(&torn, done.data, 500);
    memcpy(torn.data, old.data, HEADER_SIZE);

    for (size_t n = old.size + 1; n <= torn.size; n += 61) {
        test_write(*state, "a", torn.data, n);
        index = vec_open(test_path(*state, "a"));
        vec_answers found = vec_ask(index, query, 1, N + 1);
        assert_true(vec_same(&found, &wanted));
        vec_add(index, query, 1, NULL);
        vec_save(index, test_path(*state, "a"));
        engram_vec_close(index);
        assert_true(vec_file_is(test_path(*state, "a"), &done));
    }
    engram_buffer_free(&old);
    engram_buffer_free(&done);
    engram_buffer_free(&torn);
}

static void a_newer_version_is_neither_opened_nor_replaced(void **state)
{
    engram_buffer bytes = make_file(test_path(*state, "a"), ENGRAM_VEC_RERANK_NONE);
    uint8_t *header = bytes.data;
    header[4]++;
    uint64_t checksum = engram_checksum(header, HEADER_SIZE - sizeof checksum, 0);
    memcpy(header + HEADER_SIZE - sizeof checksum, &checksum, sizeof checksum);
    test_write(*state, "a", bytes.data, bytes.size);
    assert_fails(try_open(test_path(*state, "a")), ENGRAM_ERR_UNSUPPORTED, "needs a newer Engram");

    engram_vec *index = vec_build((engram_vec_options){0}, query, 1, DIM);
    assert_fails(engram_vec_save(index, test_path(*state, "a"), &test_error),
                 ENGRAM_ERR_UNSUPPORTED, "left as it is");
    assert_true(vec_file_is(test_path(*state, "a"), &bytes));
    engram_vec_close(index);
    engram_buffer_free(&bytes);
}

static void what_is_no_index_is_neither_opened_nor_replaced(void **state)
{
    const char notes[] = "The ferry leaves at nine, and the last bus at ten.";
    test_write(*state, "notes", notes, sizeof notes);
    require(mkfifo(test_path(*state, "pipe"), 0600) == 0);
    assert_fails(try_open(test_path(*state, "notes")), ENGRAM_ERR_INVALID, "not an Engram");
    assert_fails(try_open(test_path(*state, "pipe")), ENGRAM_ERR_INVALID, "not a regular file");
    assert_fails(try_open(*state), ENGRAM_ERR_INVALID, "not a regular file");
    assert_fails(try_open(test_path(*state, "nothing")), ENGRAM_ERR_NOT_FOUND, "nothing");

    engram_vec *index = vec_build((engram_vec_options){0}, query, 1, DIM);
    assert_fails(engram_vec_save(index, test_path(*state, "notes"), &test_error),
                 ENGRAM_ERR_INVALID, "left as it is");
    assert_true(
        vec_file_is(test_path(*state, "notes"), &(engram_buffer){(void *)notes, sizeof notes}));
    assert_fails(engram_vec_save(index, test_path(*state, "pipe"), &test_error), ENGRAM_ERR_INVALID,
                 "not a regular file");
    assert_fails(engram_vec_save(index, *state, &test_error), ENGRAM_ERR_IO, *state);
    assert_fails(engram_vec_save(index, "", &test_error), ENGRAM_ERR_INVALID, "empty");
    assert_fails(engram_vec_save(index, test_path(*state, "no/folder"), &test_error),
                 ENGRAM_ERR_NOT_FOUND, "no/folder");
    engram_vec_close(index);
}

static void a_save_mends_its_own_file_if_that_was_cut(void **state)
{
    float *rows = vec_draw((vec_source){DIM}, N, 1);
    const off_t lengths[] = {0, 10, 1000};
    for (size_t i = 0; i < ENGRAM_COUNT(lengths); i++) {
        const char *path = test_path(*state, "a");
        engram_vec *index = vec_build((engram_vec_options){0}, rows, N, DIM);
        vec_save(index, path);
        require(truncate(path, lengths[i]) == 0);
        vec_add(index, query, 1, NULL);
        vec_save(index, path);
        engram_vec_close(index);
        assert_ok(try_open(path));
    }
    free(rows);
}

static void the_limit_on_dimensions_holds_for_files(void **state)
{
    engram_buffer bytes = make_file(test_path(*state, "a"), ENGRAM_VEC_RERANK_NONE);
    engram_vec_options o = {.size = sizeof o, .max_dim = DIM - 1};
    engram_vec *index;
    assert_fails(engram_vec_open(test_path(*state, "a"), &o, &index, &test_error), ENGRAM_ERR_LIMIT,
                 "3 dimensions are more than the limit of 2");
    engram_buffer_free(&bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        test_in_folder(every_truncation_is_noticed),
        test_in_folder(every_changed_byte_is_noticed),
        test_in_folder(damaged_reranking_data_is_not_copied_to_a_new_file),
        test_in_folder(what_an_unfinished_save_leaves_is_ignored_and_then_dropped),
        test_in_folder(a_newer_version_is_neither_opened_nor_replaced),
        test_in_folder(what_is_no_index_is_neither_opened_nor_replaced),
        test_in_folder(a_save_mends_its_own_file_if_that_was_cut),
        test_in_folder(the_limit_on_dimensions_holds_for_files),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
