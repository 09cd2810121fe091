/* vec build and vec add. */
#include "ops/choice.h"
#include "ops/vec.h"
#include "ops/vec_input.h"

#include <inttypes.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// clang-format off
#define VECTORS_OPERAND {"vectors", ENGRAM_PARAM_TEXT, "VECTORS"}
#define IDS_PARAM                                                                                  \
    {"ids", ENGRAM_PARAM_TEXT, "FILE", "each row's id: integers in .npy, or text with one a line"}
// clang-format on

typedef engram_status get_index_fn(const engram_call *call, const engram_vectors *vectors,
                                   engram_vec **out, engram_error *err);

static engram_status read_ids(const engram_call *call, const engram_vectors *vectors,
                              engram_buffer *ids, engram_error *err)
{
    engram_status st = engram_arg_ids(call, "ids", ids, err);
    if (st != ENGRAM_OK || !ids->data) return st;
    if (engram_n_ids(ids) == engram_vectors_count(vectors))
        st = engram_ids_check_distinct(ids, err);
    else
        st = engram_fail(err, ENGRAM_ERR_INVALID,
                         "expected an id for each row of %s, which has %" PRIu64 "; found %zu",
                         engram_vectors_name(vectors), engram_vectors_count(vectors),
                         engram_n_ids(ids));
    return engram_blame(engram_arg_text(call, "ids"), st, err);
}

static engram_status add_chunks(const engram_call *call, engram_vectors *vectors,
                                const uint64_t *ids, engram_vec *index, engram_error *err)
{
    uint64_t n_rows = engram_vectors_count(vectors);
    engram_progress(call->observer, "Indexing", "vectors", 0, n_rows);
    for (engram_chunk chunk = {0}; !chunk.last;) {
        engram_status st = engram_vectors_next(vectors, ENGRAM_CHUNK_SIZE, &chunk, err);
        if (st != ENGRAM_OK) return st;
        engram_vec_add_options options = {
            .size = sizeof options, .first_row = chunk.first_row, .defer = !chunk.last};
        st = engram_vec_add(index, chunk.rows, chunk.n, engram_vectors_dim(vectors),
                            ids ? ids + chunk.first_row : NULL, &options, err);
        if (st != ENGRAM_OK) return engram_blame(engram_vectors_name(vectors), st, err);
        engram_progress(call->observer, "Indexing", "vectors", chunk.first_row + chunk.n, n_rows);
    }
    return ENGRAM_OK;
}

/* The index comes last, so that it is not locked while a slow pipe is read. */
static engram_status add_to(get_index_fn *get_index, const engram_call *call, engram_error *err)
{
    engram_vectors *vectors = NULL;
    engram_buffer ids = {0};
    engram_vec *index = NULL;
    engram_status st = engram_arg_vectors(call, "vectors", &vectors, err);
    if (st == ENGRAM_OK) st = read_ids(call, vectors, &ids, err);
    if (st == ENGRAM_OK) st = get_index(call, vectors, &index, err);
    if (st == ENGRAM_OK) st = add_chunks(call, vectors, ids.data, index, err);
    if (st == ENGRAM_OK) st = engram_vec_save(index, engram_arg_text(call, "index"), err);
    if (st == ENGRAM_OK)
        st = engram_index_emit(call, index, "added", engram_vectors_count(vectors), err);
    engram_vec_close(index);
    engram_buffer_free(&ids);
    engram_vectors_close(vectors);
    return st;
}

static int choice_of(const json_t *args, const char *name, const char *choices)
{
    const char *text = json_string_value(json_object_get(args, name));
    return text ? engram_choice_find(choices, text) : 0;
}

static engram_status check_build(const json_t *args, engram_error *err)
{
    int method = choice_of(args, "method", ENGRAM_VEC_METHODS);
    if (json_object_get(args, "lists") && method != ENGRAM_VEC_IVF && method != ENGRAM_VEC_AUTO)
        return engram_fail(err, ENGRAM_ERR_INVALID, "--lists needs --method ivf or auto");
    if (json_object_get(args, "links") && method != ENGRAM_VEC_HNSW)
        return engram_fail(err, ENGRAM_ERR_INVALID, "--links needs --method hnsw");
    if (json_object_get(args, "ef-build") && method != ENGRAM_VEC_HNSW)
        return engram_fail(err, ENGRAM_ERR_INVALID, "--ef-build needs --method hnsw");
    return engram_check_streams(args, err);
}

enum { USUAL_MAX_DIM = 65536 };

static engram_status create_index(const engram_call *call, const engram_vectors *vectors,
                                  engram_vec **out, engram_error *err)
{
    size_t dim = engram_vectors_dim(vectors);
    uint32_t max_dim = engram_arg_count(call, "max-dim");
    if (max_dim == 0) max_dim = USUAL_MAX_DIM;
    if (dim > max_dim)
        return engram_fail(err, ENGRAM_ERR_LIMIT,
                           "%s: %zu dimensions are more than the limit of %u, which --max-dim sets",
                           engram_vectors_name(vectors), dim, max_dim);

    const char *bits = engram_arg_text(call, "bits");
    engram_vec_options options = {
        .size = sizeof options,
        .n_threads = engram_arg_count(call, "threads"),
        .max_dim = max_dim,
        .lock = true,
        .bits = bits ? (uint32_t)strtoul(bits, NULL, 10) : 0,
        .metric = (engram_vec_metric)choice_of(call->args, "metric", ENGRAM_VEC_METRICS),
        .method = (engram_vec_method)choice_of(call->args, "method", ENGRAM_VEC_METHODS),
        .lane = (engram_vec_lane)choice_of(call->args, "lane", ENGRAM_VEC_LANES),
        .rerank = (engram_vec_rerank)choice_of(call->args, "rerank", ENGRAM_VEC_RERANKS),
        .n_lists = engram_arg_count(call, "lists"),
        .n_links = engram_arg_count(call, "links"),
        .ef_build = engram_arg_count(call, "ef-build"),
        .seed = engram_arg_count(call, "seed"),
    };
    return engram_vec_create(dim, &options, out, err);
}

/* Saving would find a mistyped folder too, but only after all the work. */
static engram_status check_folder(const char *path, engram_error *err)
{
    char *copy = strdup(path);
    if (!copy) return engram_fail_nomem(err);
    const char *folder = dirname(copy);
    engram_status st = access(folder, X_OK) == 0 ? ENGRAM_OK : engram_fail_errno(err, folder);
    free(copy);
    return st;
}

static engram_status run_build(const engram_call *call, engram_error *err)
{
    engram_status st = check_folder(engram_arg_text(call, "index"), err);
    return st == ENGRAM_OK ? add_to(create_index, call, err) : st;
}

const engram_op engram_op_vec_build = {
    .name = "vec build",
    .summary = "Make an index from a file of vectors",
    .details =
        "VECTORS is .npy (float16, float32 or float64, a vector in each row), .fvecs, or - for\n"
        "standard input. Without --ids, a vector's id is its row, counted from 0. An index that\n"
        "is already at INDEX is replaced; no other file is.",
    .example = "vec build vectors.npy vectors.index --metric l2 --rerank sq8",
    .operands = {VECTORS_OPERAND, ENGRAM_INDEX_OPERAND},
    .storeless = true,
    .params =
        (const engram_param[]){
            IDS_PARAM,
            {"metric", ENGRAM_PARAM_CHOICE, ENGRAM_VEC_METRICS,
             "cosine (the default), inner product, or squared distance"},
            {"bits", ENGRAM_PARAM_CHOICE, "1|2|4", "for each dimension (default: 4)"},
            {"rerank", ENGRAM_PARAM_CHOICE, ENGRAM_VEC_RERANKS,
             "also keep a finer copy on disk, for better recall (default: none)"},
            {"method", ENGRAM_PARAM_CHOICE, ENGRAM_VEC_METHODS,
             "how to search; auto, the default, is the fastest that keeps recall"},
            {"lane", ENGRAM_PARAM_CHOICE, ENGRAM_VEC_LANES,
             "fh16 scales each 16 coordinates by themselves (default: base)"},
            {"lists", ENGRAM_PARAM_COUNT, "N", "ivf: the clusters (default: grows with the rows)"},
            {"links", ENGRAM_PARAM_COUNT, "N", "hnsw: the links of a row, or M (default: 32)"},
            {"ef-build", ENGRAM_PARAM_COUNT, "N", "hnsw: the breadth of building (default: 100)"},
            {"seed", ENGRAM_PARAM_COUNT, "N", "of the rotation (default: 42)"},
            {"max-dim", ENGRAM_PARAM_COUNT, "N", "the most dimensions to accept (default: 65536)"},
            {0},
        },
    .check = check_build,
    .run = run_build,
};

static engram_status open_index(const engram_call *call, const engram_vectors *vectors,
                                engram_vec **out, engram_error *err)
{
    (void)vectors;
    return engram_index_open(call, true, out, err);
}

static engram_status run_add(const engram_call *call, engram_error *err)
{
    return add_to(open_index, call, err);
}

const engram_op engram_op_vec_add = {
    .name = "vec add",
    .summary = "Add vectors to an index",
    .details =
        "VECTORS is .npy, .fvecs, or - for standard input. All its rows are added, or none.\n"
        "Without --ids, they are numbered on from the largest id that the index has ever held.",
    .example = "vec add vectors.index more.npy --ids more-ids.txt",
    .operands = {ENGRAM_INDEX_OPERAND, VECTORS_OPERAND},
    .storeless = true,
    .params = (const engram_param[]){IDS_PARAM, {0}},
    .check = engram_check_streams,
    .run = run_add,
};
