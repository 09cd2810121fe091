/* add and read. */
#include "ops/call.h"

#include <string.h>

static bool names_stream(const json_t *args)
{
    const json_t *paths = json_object_get(args, "paths");
    for (size_t i = 0; i < json_array_size(paths); i++)
        if (strcmp(json_string_value(json_array_get(paths, i)), "-") == 0) return true;
    return false;
}

static engram_status check_add(const json_t *args, engram_error *err)
{
    if (names_stream(args) && json_array_size(json_object_get(args, "paths")) > 1)
        return engram_fail(err, ENGRAM_ERR_INVALID, "standard input must be added by itself");
    if (!names_stream(args) && json_object_get(args, "id"))
        return engram_fail(err, ENGRAM_ERR_INVALID,
                           "only standard input takes an id; a file's is its path");
    return ENGRAM_OK;
}

static engram_status add_inputs(const engram_call *call, engram_tally *tally, engram_error *err)
{
    engram_add_options options = {.size = sizeof options, .space = engram_arg_text(call, "space")};
    if (names_stream(call->args))
        return engram_add_stream(call->memory, call->input, engram_arg_text(call, "id"), &options,
                                 tally, err);

    engram_buffer paths = {0};
    engram_put_strings(&paths, json_object_get(call->args, "paths"));
    engram_status st = engram_buffer_status(&paths, err);
    if (st == ENGRAM_OK)
        st = engram_add_paths(call->memory, paths.data, engram_n_strings(&paths), &options, tally,
                              err);
    engram_buffer_free(&paths);
    return st;
}

/* --model is passed over, since an alias may well give it to every command. */
static void warn_of_unused_choices(const engram_call *call)
{
    static const char *const names[] = {"search-model", "embedder", "fingerprint"};
    for (size_t i = 0; i < ENGRAM_COUNT(names); i++)
        if (engram_arg_text(call, names[i]))
            engram_warn(call->observer,
                        "--%s has no effect with --no-read: give it to `engram read`", names[i]);
}

static engram_status run_add(const engram_call *call, engram_error *err)
{
    engram_tally tally = {.size = sizeof tally};
    if (engram_arg_flag(call, "no-read")) warn_of_unused_choices(call);
    engram_status st = add_inputs(call, &tally, err);
    if (tally.n_added + tally.n_updated + tally.n_unchanged + tally.n_removed == 0) {
        if (tally.n_failed > 0 && st != ENGRAM_ERR_CANCELLED)
            engram_error_set(err, st, "nothing was added");
        return st;
    }

    bool only_files_failed =
        tally.n_failed > 0 && st != ENGRAM_ERR_CANCELLED && st != ENGRAM_ERR_FULL;
    if (only_files_failed)
        engram_error_set(err, st, "%llu could not be added; the rest were",
                         (unsigned long long)tally.n_failed);
    if ((st == ENGRAM_OK || only_files_failed) && !engram_arg_flag(call, "no-read")) {
        engram_error cause;
        engram_status read = engram_read(call->memory, &tally, &cause);
        if (read != ENGRAM_OK)
            st = engram_fail(err, read,
                             "%s; the text is stored, and `engram read` will finish reading it",
                             cause.message);
    }
    engram_status sent = engram_emit(call, engram_json_tally(&tally), st == ENGRAM_OK ? err : NULL);
    return st == ENGRAM_OK ? sent : st;
}

const engram_op engram_op_add = {
    .name = "add",
    .summary = "Store files, folders or standard input, and have the model read them",
    .details =
        "Takes plain text, Markdown, source code and JSON Lines, in which each row\n"
        "{\"_id\", \"title\", \"text\", \"metadata\"} is a document. Skips binary files and what\n"
        ".gitignore lists. Adding again reads only the passages that changed, and drops\n"
        "what is gone. Text is searchable by its words before the model has read it.",
    .example = "add ~/notes README.md",
    .operands = {{"paths", ENGRAM_PARAM_TEXTS, "PATH... | -"}},
    .params =
        (const engram_param[]){
            {"space", ENGRAM_PARAM_TEXT, "NAME", "the space to add to (default: default)"},
            {"no-read", ENGRAM_PARAM_FLAG, NULL, "store the text only; this needs no model"},
            {"id", ENGRAM_PARAM_TEXT, "NAME", "the id for text from standard input"},
            {0},
        },
    .check = check_add,
    .run = run_add,
};

static engram_status run_read(const engram_call *call, engram_error *err)
{
    engram_tally tally = {.size = sizeof tally};
    engram_status st = engram_read(call->memory, &tally, err);
    return st == ENGRAM_OK ? engram_emit(call, engram_json_tally(&tally), err) : st;
}

const engram_op engram_op_read = {
    .name = "read",
    .summary = "Have the model read what it has not read yet",
    .details =
        "Finishes an add that was interrupted or given --no-read. With --model, that model\n"
        "reads the store and becomes the store's model; likewise --search-model, --embedder and\n"
        "--fingerprint. Ctrl-C loses only the batch in hand.",
    .example = "read --model smollm2-1.7b",
    .run = run_read,
};
