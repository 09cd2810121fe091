/* Saving: appending and replacing, a full disk, other writers, links and permissions. */
#include "vec_support.h"

#include <dirent.h>
#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

enum { DIM = 32, N = 1200, HEADER_SIZE = 32 };

static float *rows;

static engram_vec *make_saved(const char *path, engram_vec_options options)
{
    engram_vec *index = vec_build(options, rows, N, DIM);
    vec_save(index, path);
    return index;
}

static size_t count_rows(const char *path)
{
    engram_vec *index = vec_open(path);
    size_t n = vec_describe(index).n_rows;
    engram_vec_close(index);
    return n;
}

static size_t count_files(const char *folder)
{
    DIR *listing = opendir(folder);
    require(listing);
    size_t n = 0;
    while (readdir(listing)) n++;
    closedir(listing);
    return n - 2;
}

static void a_small_change_is_appended_and_a_large_one_is_not(void **state)
{
    for (engram_vec_method method = ENGRAM_VEC_SCAN; method <= ENGRAM_VEC_HNSW; method++) {
        const char *path = test_path(*state, "a");
        engram_vec_options o = {.method = method, .rerank = (engram_vec_rerank)(method % 3)};
        engram_vec *index = make_saved(path, o), *reader = vec_open(path);
        vec_answers at_first = vec_ask(reader, rows, 20, 10);
        engram_buffer before = vec_read(path);
        ino_t inode = vec_stat(path).st_ino;
        vec_save(index, path);
        assert_true(vec_file_is(path, &before));

        vec_add(index, rows, 3, NULL);
        vec_remove_range(index, 0, 5);
        vec_save(index, path);
        engram_buffer after = vec_read(path);
        assert_int_equal(vec_stat(path).st_ino, inode);
        assert_in_range(after.size, before.size + 1, before.size + 1500);
        assert_memory_equal((char *)after.data + HEADER_SIZE, (char *)before.data + HEADER_SIZE,
                            before.size - HEADER_SIZE);
        assert_int_equal(count_rows(path), N - 2);

        vec_remove_range(index, 5, N / 2);
        vec_save(index, path);
        assert_true((size_t)vec_stat(path).st_size < before.size * 2 / 3);
        assert_int_equal(count_rows(path), N / 2 - 2);
        assert_int_equal(count_files(*state), 1);

        vec_answers at_last = vec_ask(reader, rows, 20, 10);
        assert_true(vec_same(&at_first, &at_last));
        engram_vec_close(reader);
        engram_vec_close(index);
        engram_buffer_free(&before);
        engram_buffer_free(&after);
    }
}

static void many_small_changes_do_not_grow_the_file_for_ever(void **state)
{
    const char *path = test_path(*state, "a");
    engram_vec *index = make_saved(path, (engram_vec_options){0});
    off_t size = vec_stat(path).st_size;
    for (uint64_t id = 0; id < 60; id++) {
        vec_remove_range(index, id, 1);
        vec_add(index, rows, 1, &id);
        vec_save(index, path);
        assert_true(vec_stat(path).st_size < size * 4 / 3);
    }
    engram_vec_close(index);
}

/* Returns the limit that it replaces. */
static rlim_t limit_files(rlim_t size)
{
    struct rlimit limit;
    require(signal(SIGXFSZ, SIG_IGN) != SIG_ERR && getrlimit(RLIMIT_FSIZE, &limit) == 0);
    rlim_t before = limit.rlim_cur;
    limit.rlim_cur = size;
    require(setrlimit(RLIMIT_FSIZE, &limit) == 0);
    return before;
}

static void a_full_disk_leaves_the_old_file_and_loses_no_change(void **state)
{
    const char *path = test_path(*state, "a");
    for (size_t n_new = 10; n_new <= 1000; n_new *= 100) { /* appended, and rewritten */
        engram_vec *index = make_saved(path, (engram_vec_options){.rerank = ENGRAM_VEC_RERANK_SQ8});
        engram_buffer old = vec_read(path);
        vec_add(index, rows, n_new, NULL);
        vec_remove_range(index, 0, 1);
        size_t n_failures = 0;
        for (rlim_t room = n_new == 10 ? old.size : 0;; room += 7 * n_new, n_failures++) {
            rlim_t usual = limit_files(room);
            engram_status st = engram_vec_save(index, path, &test_error);
            limit_files(usual);
            if (st == ENGRAM_OK) break;
            assert_fails(st, ENGRAM_ERR_FULL, path);
            assert_true(vec_file_is(path, &old));
            assert_int_equal(count_files(*state), 1);
        }
        assert_true(n_failures > 10);
        assert_int_equal(count_rows(path), N + n_new - 1);
        engram_vec_close(index);
        engram_buffer_free(&old);
    }
}

static void an_add_fails_whole_without_room_for_its_reranking_data(void **state)
{
    engram_vec_options o = {.rerank = ENGRAM_VEC_RERANK_FLOAT};
    for (size_t n = 3; n <= 300; n *= 100) {
        engram_vec *index = vec_build(o, rows, n, DIM);
        vec_answers before = vec_ask(index, rows, 1, N);
        rlim_t usual = limit_files(50000);
        engram_status st = engram_vec_add(index, rows, N, DIM, NULL, NULL, &test_error);
        limit_files(usual);
        assert_fails(st, ENGRAM_ERR_FULL, "set TMPDIR");
        vec_answers after = vec_ask(index, rows, 1, N);
        assert_true(vec_same(&before, &after));
        vec_add(index, rows, N, NULL);
        vec_save(index, test_path(*state, "a"));
        engram_vec_close(index);
    }
}

static void a_save_does_not_undo_another_writers(void **state)
{
    for (size_t i = 0; i < 4; i++) {
        const char *path = test_path(*state, "a");
        size_t n_theirs = i % 2 ? N : 1, n_ours = i / 2 ? N : 2;
        engram_vec *ours = make_saved(path, (engram_vec_options){0}), *theirs = vec_open(path);
        vec_add(theirs, rows, n_theirs, NULL);
        vec_save(theirs, path);
        vec_add(ours, rows, n_ours, NULL);
        assert_fails(engram_vec_save(ours, path, &test_error), ENGRAM_ERR_CONFLICT,
                     "another writer has changed");
        assert_int_equal(count_rows(path), N + n_theirs);

        vec_save(ours, test_path(*state, "b"));
        assert_int_equal(count_rows(test_path(*state, "b")), N + n_ours);
        assert_fails(engram_vec_save(ours, path, &test_error), ENGRAM_ERR_CONFLICT,
                     "another writer has changed");
        engram_vec_close(ours);
        engram_vec_close(theirs);
    }
}

static void a_change_that_was_saved_to_a_copy_still_reaches_the_own_file(void **state)
{
    const char *path = test_path(*state, "a"), *copy = test_path(*state, "copy");
    engram_vec *index = make_saved(path, (engram_vec_options){.rerank = ENGRAM_VEC_RERANK_SQ8});
    for (size_t i = 1; i <= 2; i++) {
        vec_add(index, rows, 1, NULL);
        vec_save(index, copy);
        assert_int_equal(count_rows(path), N + i - 1);
        require(truncate(copy, 0) == 0);
        vec_save(index, path);
        assert_int_equal(count_rows(path), N + i);
        assert_int_equal(vec_ask(index, rows, 1, N + i).n_found, N + i);
    }
    engram_vec_close(index);
}

static const engram_vec_options locked = {.size = sizeof locked, .n_threads = 1, .lock = true};

static void a_lock_keeps_out_writers_but_not_readers(void **state)
{
    const char *path = test_path(*state, "a");
    engram_vec *holder, *other = vec_build((engram_vec_options){0}, rows, 1, DIM);
    engram_vec_close(make_saved(path, (engram_vec_options){0}));
    assert_ok(engram_vec_open(path, &locked, &holder, &test_error));
    const size_t changes[] = {0, 1, N, 1}; /* the lock passes to a file that replaces the first */
    for (size_t i = 0; i < ENGRAM_COUNT(changes); i++) {
        vec_add(holder, rows, changes[i], NULL);
        vec_save(holder, path);
        assert_fails(engram_vec_save(other, path, &test_error), ENGRAM_ERR_CONFLICT, "locked");
        assert_int_equal(count_rows(path), vec_describe(holder).n_rows);
    }
    engram_vec_close(holder);
    vec_save(other, path);
    engram_vec_close(other);
}

static void a_lock_outlasts_saving_a_copy(void **state)
{
    const char *path = test_path(*state, "a");
    engram_vec *holder, *other = make_saved(path, (engram_vec_options){0});
    assert_ok(engram_vec_open(path, &locked, &holder, &test_error));
    vec_save(holder, test_path(*state, "copy"));
    vec_add(other, rows, 1, NULL);
    assert_fails(engram_vec_save(other, path, &test_error), ENGRAM_ERR_CONFLICT, "locked");
    engram_vec_close(holder);
    engram_vec_close(other);
}

enum { N_WRITERS = 3, N_TURNS = 8, PER_TURN = 60 };

/* Returns NULL if anything fails. */
static void *take_turns(void *path)
{
    for (size_t turn = 0; turn < N_TURNS; turn++) {
        engram_vec *index;
        bool failed = engram_vec_open(path, &locked, &index, NULL) ||
                      engram_vec_add(index, rows, PER_TURN, DIM, NULL, NULL, NULL) ||
                      engram_vec_save(index, path, NULL);
        engram_vec_close(index);
        if (failed) return NULL;
    }
    return path;
}

static void writers_that_lock_take_turns_and_lose_nothing(void **state)
{
    const char *path = test_path(*state, "a");
    engram_vec_close(make_saved(path, (engram_vec_options){0}));
    pthread_t threads[N_WRITERS];
    void *results[N_WRITERS];
    for (size_t i = 0; i < N_WRITERS; i++)
        require(pthread_create(&threads[i], NULL, take_turns, (void *)path) == 0);
    size_t n_torn = 0;
    for (size_t i = 0; i < 200; i++) n_torn += count_rows(path) % PER_TURN != 0;
    for (size_t i = 0; i < N_WRITERS; i++) pthread_join(threads[i], &results[i]);
    for (size_t i = 0; i < N_WRITERS; i++) assert_non_null(results[i]);
    assert_int_equal(n_torn, 0);
    assert_int_equal(count_rows(path), N + N_WRITERS * N_TURNS * PER_TURN);
}

static void a_link_is_followed_and_permissions_are_kept(void **state)
{
    const char *file = test_path(*state, "file"), *link = test_path(*state, "link");
    umask(022);
    engram_vec_close(make_saved(file, (engram_vec_options){0}));
    assert_int_equal(vec_stat(file).st_mode & 0777, 0644);
    require(chmod(file, 0660) == 0 && symlink("file", link) == 0);

    engram_vec *index = vec_open(link);
    for (size_t n = 1; n <= N; n *= N) {
        vec_add(index, rows, n, NULL);
        vec_save(index, link);
        struct stat info;
        require(lstat(link, &info) == 0 && S_ISLNK(info.st_mode));
        assert_int_equal(vec_stat(file).st_mode & 0777, 0660);
        assert_int_equal(count_rows(file), vec_describe(index).n_rows);
    }
    engram_vec_close(index);
}

static void a_link_to_no_file_yet_is_followed(void **state)
{
    require(symlink("file", test_path(*state, "link")) == 0);
    engram_vec_close(make_saved(test_path(*state, "link"), (engram_vec_options){0}));
    assert_int_equal(count_rows(test_path(*state, "file")), N);
}

static void a_crashed_saves_file_is_used_up_unless_it_is_a_link(void **state)
{
    test_write(*state, "a.engram-partial", rows, (size_t)N * DIM * sizeof *rows);
    engram_vec *index = make_saved(test_path(*state, "a"), (engram_vec_options){0});
    assert_int_equal(count_files(*state), 1);
    assert_true((size_t)vec_stat(test_path(*state, "a")).st_size < (size_t)N * DIM * 2);

    test_write(*state, "notes", "mine", 4);
    require(symlink("notes", test_path(*state, "b.engram-partial")) == 0);
    assert_fails(engram_vec_save(index, test_path(*state, "b"), &test_error), ENGRAM_ERR_IO, "/b");
    assert_int_equal(vec_stat(test_path(*state, "notes")).st_size, 4);
    engram_vec_close(index);
}

static void an_open_index_outlives_its_file(void **state)
{
    const char *path = test_path(*state, "a");
    engram_vec_close(make_saved(path, (engram_vec_options){.rerank = ENGRAM_VEC_RERANK_FLOAT}));
    engram_vec *index = vec_open(path);
    require(unlink(path) == 0);
    assert_int_equal(vec_ask(index, rows + DIM, 1, 1).ids[0], 1);
    vec_save(index, path);
    assert_int_equal(count_rows(path), N);
    engram_vec_close(index);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        test_in_folder(a_small_change_is_appended_and_a_large_one_is_not),
        test_in_folder(many_small_changes_do_not_grow_the_file_for_ever),
        test_in_folder(a_full_disk_leaves_the_old_file_and_loses_no_change),
        test_in_folder(an_add_fails_whole_without_room_for_its_reranking_data),
        test_in_folder(a_save_does_not_undo_another_writers),
        test_in_folder(a_change_that_was_saved_to_a_copy_still_reaches_the_own_file),
        test_in_folder(a_lock_keeps_out_writers_but_not_readers),
        test_in_folder(a_lock_outlasts_saving_a_copy),
        test_in_folder(writers_that_lock_take_turns_and_lose_nothing),
        test_in_folder(a_link_is_followed_and_permissions_are_kept),
        test_in_folder(a_link_to_no_file_yet_is_followed),
        test_in_folder(a_crashed_saves_file_is_used_up_unless_it_is_a_link),
        test_in_folder(an_open_index_outlives_its_file),
    };
    rows = vec_draw((vec_source){.dim = DIM, .rank = 8}, N, 1);
    int n_failed = cmocka_run_group_tests(tests, NULL, NULL);
    free(rows);
    return n_failed;
}
