/* `make test-full` also runs this under ThreadSanitizer. Only the main thread may fail a test. */
#include "vec_support.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

/* Rows come and go in groups, with consecutive ids. */
enum { DIM = 16, GROUP = 50, N_GROUPS = 36, N = GROUP * N_GROUPS, N_READERS = 2, N_WRITERS = 2 };

typedef struct {
    engram_vec *index;
    const float *rows;
    const char *path;
    atomic_size_t next_group, n_searches, n_faults;
    atomic_bool done;
} stage;

static bool sees_whole_groups(const stage *s)
{
    uint64_t ids[N];
    float scores[N];
    size_t n_found, counts[N_GROUPS] = {0};
    if (engram_vec_search(s->index, s->rows, 1, DIM, N, NULL, ids, scores, &n_found, NULL))
        return false;
    for (size_t i = 0; i < n_found; i++) {
        if (ids[i] >= N) return false;
        double exact = vec_measure(ENGRAM_VEC_COSINE, s->rows, s->rows + ids[i] * DIM, DIM);
        if (!(fabs(scores[i] - exact) < 0.15)) return false;
        counts[ids[i] / GROUP]++;
    }
    for (size_t i = 0; i < N_GROUPS; i++)
        if (counts[i] != 0 && counts[i] != GROUP) return false;

    /* A few rows, by the method, and with the handle's threads if they are free. */
    engram_vec_info info = {.size = sizeof info};
    return !engram_vec_search(s->index, s->rows, 4, DIM, 5, NULL, ids, NULL, &n_found, NULL) &&
           n_found % 5 == 0 && !engram_vec_describe(s->index, &info, NULL) &&
           info.n_rows % GROUP == 0;
}

static void *read_until_done(void *shared)
{
    stage *s = shared;
    for (; !s->done; s->n_searches++) s->n_faults += !sees_whole_groups(s);
    return NULL;
}

/* Every fourth group is removed again. */
static bool write_group(stage *s, size_t group)
{
    const float *rows = s->rows + group * GROUP * DIM;
    uint64_t ids[GROUP];
    for (size_t i = 0; i < GROUP; i++) ids[i] = group * GROUP + i % (GROUP - 1);
    if (engram_vec_add(s->index, rows, GROUP, DIM, ids, NULL, NULL) != ENGRAM_ERR_INVALID)
        return false;
    ids[GROUP - 1] += GROUP - 1;
    return !engram_vec_add(s->index, rows, GROUP, DIM, ids, NULL, NULL) &&
           (group % 4 != 1 || !engram_vec_remove(s->index, ids, GROUP, NULL)) &&
           (group % 7 != 2 || !engram_vec_optimise(s->index, NULL)) &&
           (group % 5 != 3 || !engram_vec_save(s->index, s->path, NULL));
}

static void *write_groups(void *shared)
{
    stage *s = shared;
    for (size_t group; (group = s->next_group++) < N_GROUPS;) {
        size_t n_searches = s->n_searches;
        s->n_faults += !write_group(s, group);
        while (s->n_searches == n_searches) sched_yield();
    }
    return NULL;
}

static void searches_see_each_change_whole(void **state)
{
    float *rows = vec_draw((vec_source){.dim = DIM, .rank = 8}, N, 1);
    for (engram_vec_method method = ENGRAM_VEC_SCAN; method <= ENGRAM_VEC_HNSW; method++) {
        engram_vec_options o = {.method = method, .n_threads = 2};
        o.rerank = (engram_vec_rerank)(method % 3);
        stage s = {vec_build(o, NULL, 0, DIM), rows, test_path(*state, "a")};
        pthread_t threads[N_WRITERS + N_READERS];
        for (size_t i = 0; i < ENGRAM_COUNT(threads); i++)
            require(!pthread_create(&threads[i], NULL,
                                    i < N_WRITERS ? write_groups : read_until_done, &s));
        for (size_t i = 0; i < ENGRAM_COUNT(threads); i++) {
            s.done = i >= N_WRITERS;
            pthread_join(threads[i], NULL);
        }
        assert_int_equal(s.n_faults, 0);
        assert_int_equal(vec_describe(s.index).n_rows, N * 3 / 4);
        assert_int_equal(vec_describe(s.index).in_use, method);
        engram_vec_close(s.index);
    }
    free(rows);
}

static void expect_success(pid_t child)
{
    int status;
    require(child > 0 && waitpid(child, &status, 0) == child);
    assert_int_equal(status, 0);
}

/* Adds all the rows from `first` to `end`, and tells whether the last 50 find themselves. */
static bool adds_and_finds(engram_vec *index, const float *rows, size_t first, size_t end)
{
    uint64_t ids[N];
    size_t n_found;
    for (size_t i = first; i < end; i++) ids[i - first] = i;
    if (engram_vec_add(index, rows + first * DIM, end - first, DIM, ids, NULL, NULL) ||
        engram_vec_search(index, rows + (end - GROUP) * DIM, GROUP, DIM, 1, NULL, ids, NULL,
                          &n_found, NULL))
        return false;
    for (size_t i = 0; i < GROUP; i++)
        if (ids[i] != end - GROUP + i) return false;
    return true;
}

/* The child has none of the handle's threads, and shares its temporary file. */
static void after_a_fork_each_process_has_an_index_of_its_own(void **state)
{
    (void)state;
    float *rows = vec_draw((vec_source){DIM}, N, 1);
    for (engram_vec_rerank rerank = 0; rerank <= ENGRAM_VEC_RERANK_SQ8; rerank++) {
        engram_vec_options o = {.n_threads = 3, .rerank = rerank};
        engram_vec *index = vec_build(o, NULL, 0, DIM);
        assert_true(adds_and_finds(index, rows, 0, 600));
        int turn[2];
        require(pipe(turn) == 0);
        pid_t child = fork();
        if (child == 0) {
            alarm(60); /* a hang is a failure */
            close(turn[1]);
            bool ok = read(turn[0], &(char){0}, 1) == 0 && adds_and_finds(index, rows, 1200, N);
            engram_vec_close(index);
            _exit(!ok);
        }
        bool added = adds_and_finds(index, rows, 600, 1200);
        close(turn[0]);
        close(turn[1]);
        expect_success(child);
        assert_true(added);
        assert_int_equal(vec_ask(index, rows, 1, N).n_found, 1200);
        engram_vec_close(index);
    }
    free(rows);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        test_in_folder(searches_see_each_change_whole),
        cmocka_unit_test(after_a_fork_each_process_has_an_index_of_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
