/* vec remove, and vec optimise, which erases what that leaves. */
#include "ops/vec.h"
#include "ops/vec_input.h"

#include <string.h>

static engram_status parse_words(const json_t *args, engram_buffer *ids, engram_error *err)
{
    const json_t *words = json_object_get(args, "id");
    for (size_t i = 0; i < json_array_size(words); i++) {
        const char *word = json_string_value(json_array_get(words, i));
        uint64_t id = 0;
        engram_status st = engram_id_parse(word, strlen(word), &id, err);
        if (st != ENGRAM_OK) return st;
        engram_buffer_put(ids, &id, sizeof id);
    }
    return engram_buffer_status(ids, err);
}

static engram_status check_remove(const json_t *args, engram_error *err)
{
    engram_buffer ids = {0};
    engram_status st = parse_words(args, &ids, err);
    engram_buffer_free(&ids);
    return st == ENGRAM_OK ? engram_check_streams(args, err) : st;
}

static engram_status run_remove(const engram_call *call, engram_error *err)
{
    const char *path = engram_arg_text(call, "index");
    engram_buffer ids = {0};
    engram_vec *index = NULL;
    engram_status st = engram_arg_text(call, "ids") ? engram_arg_ids(call, "ids", &ids, err)
                                                    : parse_words(call->args, &ids, err);
    size_t n = engram_n_ids(&ids);
    if (st == ENGRAM_OK) st = engram_index_open(call, true, &index, err);
    if (st == ENGRAM_OK) st = engram_blame(path, engram_vec_remove(index, ids.data, n, err), err);
    if (st == ENGRAM_OK) st = engram_vec_save(index, path, err);
    if (st == ENGRAM_OK) st = engram_index_emit(call, index, "removed", n, err);
    engram_vec_close(index);
    engram_buffer_free(&ids);
    return st;
}

const engram_op engram_op_vec_remove = {
    .name = "vec remove",
    .summary = "Remove vectors from an index",
    .details = "If any of the ids is not in the index, nothing is removed.",
    .example = "vec remove vectors.index 7 1042",
    .operands = {ENGRAM_INDEX_OPERAND, {"id", ENGRAM_PARAM_TEXTS, "ID...", .excludes = "ids"}},
    .storeless = true,
    .params =
        (const engram_param[]){
            {"ids", ENGRAM_PARAM_TEXT, "FILE",
             "instead of ID...: integers in .npy, or text with one a line"},
            {0},
        },
    .check = check_remove,
    .run = run_remove,
};

static engram_status run_optimise(const engram_call *call, engram_error *err)
{
    const char *path = engram_arg_text(call, "index");
    engram_vec *index = NULL;
    engram_status st = engram_index_open(call, true, &index, err);
    if (st == ENGRAM_OK) st = engram_vec_optimise(index, err);
    if (st == ENGRAM_OK) st = engram_vec_save(index, path, err);
    if (st == ENGRAM_OK) st = engram_index_emit(call, index, NULL, 0, err);
    engram_vec_close(index);
    return st;
}

const engram_op engram_op_vec_optimise = {
    .name = "vec optimise",
    .summary = "Erase removed vectors from an index's file, and merge in new ones",
    .details = "This also happens by itself, once enough has changed.",
    .example = "vec optimise vectors.index",
    .operands = {ENGRAM_INDEX_OPERAND},
    .storeless = true,
    .run = run_optimise,
};
