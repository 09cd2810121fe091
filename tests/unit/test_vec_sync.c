/* Saving to a disk whose syncs fail, each in turn. */
#include "vec_support.h"

#include <errno.h>
#include <unistd.h>

enum { DIM = 32, N = 1200 };

static int n_until_failure;

/* Takes the C library's place. Nothing here needs a sync to happen. */
int fsync(int fd)
{
    (void)fd;
    errno = EIO;
    return --n_until_failure == 0 ? -1 : 0;
}

static size_t count_rows(const char *path)
{
    engram_vec *index = vec_open(path);
    size_t n = vec_describe(index).n_rows;
    engram_vec_close(index);
    return n;
}

static void a_failed_sync_is_reported_truly_and_can_be_tried_again(void **state)
{
    const struct {
        size_t n_added;
        int failing;
        bool is_saved;
    } cases[] = {{1, 1, false}, {1, 2, false}, {N, 1, false}, {N, 2, true}};
    float *rows = vec_draw((vec_source){.dim = DIM}, N, 1);
    const char *path = test_path(*state, "a");
    for (size_t i = 0; i < ENGRAM_COUNT(cases); i++) {
        engram_vec_options options = {.rerank = ENGRAM_VEC_RERANK_SQ8, .lock = true};
        engram_vec *index = vec_build(options, rows, N, DIM);
        vec_save(index, path);
        vec_add(index, rows, cases[i].n_added, NULL);

        n_until_failure = cases[i].failing;
        assert_fails(engram_vec_save(index, path, &test_error), ENGRAM_ERR_IO,
                     cases[i].is_saved ? "was saved" : path);
        assert_int_equal(count_rows(path), N + (cases[i].is_saved ? cases[i].n_added : 0));
        vec_save(index, path);
        assert_int_equal(count_rows(path), N + cases[i].n_added);
        engram_vec_close(index);
    }
    free(rows);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        test_in_folder(a_failed_sync_is_reported_truly_and_can_be_tried_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
