#include "fuzz.h"

#include "../tests/unit/vec_data.h"
#include "base/number.h"
#include "vec/index/checksum.h"
#include "vec/index/record.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

enum { MAX_DIM = 256, N_NEW = 80, K = 12, N_QUERIES = 2 };

static char folder[4096], path[sizeof folder + 8];

static engram_error error;

static void expect_ok(engram_status st)
{
    if (st != ENGRAM_OK) fprintf(stderr, "%s\n", error.message);
    REQUIRE(st == ENGRAM_OK);
}

static void clean_up(void)
{
    unlink(path);
    rmdir(folder);
}

static void make_folder(void)
{
    const char *base = getenv("TMPDIR");
    snprintf(folder, sizeof folder, "%s/engram-fuzz.XXXXXX", base ? base : "/tmp");
    REQUIRE(mkdtemp(folder) && atexit(clean_up) == 0);
    snprintf(path, sizeof path, "%s/index", folder);
}

/* A fuzzer cannot guess a checksum, so a sound header commits whatever records are whole. */
static void write_sealed(const uint8_t *data, size_t size)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    REQUIRE(fd >= 0 && engram_fd_write(fd, path, data, size, NULL) == ENGRAM_OK);
    engram_commit commit = {ENGRAM_HEADER_SIZE};
    engram_record record;
    for (uint64_t at = commit.length;
         at < size && engram_record_next((engram_mapping){data, size}, &at, &record);)
        commit = (engram_commit){at, engram_record_checksum(&record, commit.checksum)};
    if (commit.length > ENGRAM_HEADER_SIZE)
        REQUIRE(engram_commit_write(fd, path, commit, NULL) == ENGRAM_OK);
    close(fd);
}

static engram_vec_info describe(engram_vec *index)
{
    engram_vec_info info = {.size = sizeof info};
    REQUIRE(engram_vec_describe(index, &info, NULL) == ENGRAM_OK);
    return info;
}

/* The numbers may be nonsense, but the rows are real and distinct. Returns how many it found. */
static size_t search(engram_vec *index, const float *queries, engram_vec_search_options options,
                     uint64_t ids[N_QUERIES * K])
{
    engram_vec_info info = describe(index);
    float scores[N_QUERIES * K];
    size_t n;
    options.size = sizeof options;
    engram_status st =
        engram_vec_search(index, queries, N_QUERIES, info.dim, K, &options, ids, scores, &n, NULL);
    if (st == ENGRAM_ERR_CORRUPT && info.rerank != ENGRAM_VEC_RERANK_NONE) return 0;
    REQUIRE(st == ENGRAM_OK);
    REQUIRE(n == engram_min(K, options.allowed ? options.n_allowed : info.n_rows));
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < i; j++) REQUIRE(ids[i] != ids[j]);
    return n;
}

/* Whatever is saved opens again. Only damaged reranking data may stop a save. */
static void save(engram_vec *index, const engram_vec_options *options)
{
    engram_status st = engram_vec_save(index, path, &error);
    if (st == ENGRAM_ERR_CORRUPT && describe(index).rerank != ENGRAM_VEC_RERANK_NONE) return;
    engram_vec *again;
    expect_ok(st);
    expect_ok(engram_vec_open(path, options, &again, &error));
    REQUIRE(describe(again).n_rows == describe(index).n_rows);
    engram_vec_close(again);
}

static void use(engram_vec *index, const engram_vec_options *options, uint64_t choices)
{
    size_t dim = describe(index).dim, n_new = choices & 1 ? N_NEW : 2;
    float *rows = vec_draw((vec_source){dim}, n_new, 1);
    uint64_t ids[N_QUERIES * K], others[N_QUERIES * K];
    search(index, rows, (engram_vec_search_options){.exhaustive = true}, ids);
    size_t n = search(index, rows, (engram_vec_search_options){0}, ids);
    search(index, rows, (engram_vec_search_options){.allowed = ids, .n_allowed = n}, others);

    if (choices & 2) expect_ok(engram_vec_remove(index, ids, n, &error));
    size_t before = describe(index).n_rows;
    if (choices & 4) {
        /* The file may lie about which ids are free. */
        engram_status st = engram_vec_add(index, rows, n_new, dim, NULL, NULL, NULL);
        REQUIRE(describe(index).n_rows == before + (st == ENGRAM_OK ? n_new : 0));
    }
    if (choices & 8) expect_ok(engram_vec_optimise(index, &error));
    search(index, rows, (engram_vec_search_options){0}, ids);
    save(index, options);
    free(rows);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!*folder) make_folder();
    write_sealed(data, size);
    const engram_vec_options options = {.size = sizeof options, .n_threads = 1, .max_dim = MAX_DIM};
    engram_vec *index;
    if (engram_vec_open(path, &options, &index, NULL) == ENGRAM_OK)
        use(index, &options, engram_checksum(data, size, 0));
    engram_vec_close(index);
    return 0;
}
