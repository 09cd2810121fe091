/* vec info, and what the other vec operations take from it. */
#include "ops/vec.h"

#include "ops/choice.h"

#include <sys/stat.h>

engram_status engram_index_open(const engram_call *call, bool lock, engram_vec **out,
                                engram_error *err)
{
    engram_vec_options options = {
        .size = sizeof options,
        .n_threads = engram_arg_count(call, "threads"),
        .lock = lock,
    };
    return engram_vec_open(engram_arg_text(call, "index"), &options, out, err);
}

static json_t *json_info(const engram_vec_info *info, off_t file_size)
{
    // clang-format off
    return json_pack(
        "{sI sI sI so sI so sI so so so sI sI sI sI ss s{sI sI sI}}",
        "rows", (json_int_t)info->n_rows,
        "next_id", (json_int_t)info->next_id,
        "dimensions", (json_int_t)info->dim,
        "metric", engram_json_choice(ENGRAM_VEC_METRICS, info->metric),
        "bits", (json_int_t)info->bits,
        "lane", engram_json_choice(ENGRAM_VEC_LANES, info->lane),
        "seed", (json_int_t)info->seed,
        "rerank", engram_json_choice(ENGRAM_VEC_RERANKS, info->rerank),
        "method", engram_json_choice(ENGRAM_VEC_METHODS, info->method),
        "in_use", engram_json_choice(ENGRAM_VEC_METHODS, info->in_use),
        "components", (json_int_t)info->n_components,
        "lists", (json_int_t)info->n_lists,
        "probes", (json_int_t)info->n_probes,
        "links", (json_int_t)info->n_links,
        "kernels", info->kernels,
        "bytes",
            "codes", (json_int_t)info->n_code_bytes,
            "rerank", (json_int_t)info->n_rerank_bytes,
            "file", (json_int_t)file_size);
    // clang-format on
}

engram_status engram_index_emit(const engram_call *call, engram_vec *index, const char *change,
                                uint64_t n_changed, engram_error *err)
{
    const char *path = engram_arg_text(call, "index");
    struct stat file;
    if (stat(path, &file) != 0) return engram_fail_errno(err, path);
    engram_vec_info info = {.size = sizeof info};
    engram_status st = engram_vec_describe(index, &info, err);
    if (st != ENGRAM_OK) return st;

    json_t *record = json_info(&info, file.st_size);
    if (change && json_object_set_new(record, change, json_integer((json_int_t)n_changed)) != 0) {
        json_decref(record);
        record = NULL;
    }
    return engram_emit(call, record, err);
}

static engram_status run_info(const engram_call *call, engram_error *err)
{
    engram_vec *index = NULL;
    engram_status st = engram_index_open(call, false, &index, err);
    if (st == ENGRAM_OK) st = engram_index_emit(call, index, NULL, 0, err);
    engram_vec_close(index);
    return st;
}

const engram_op engram_op_vec_info = {
    .name = "vec info",
    .summary = "Show what an index holds, and the room it takes",
    .details = "A search needs only the codes in memory. The copies for reranking stay on disk.",
    .example = "vec info vectors.index --json",
    .operands = {ENGRAM_INDEX_OPERAND},
    .storeless = true,
    .run = run_info,
};
