/* add and read. */
#include "base/fence.h"
#include "memory/hosting.h"
#include "ops/call.h"
#include "ops/watch.h"
#include "text/encoding.h"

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
    if (names_stream(args) && json_object_get(args, "watch"))
        return engram_fail(err, ENGRAM_ERR_INVALID,
                           "--watch takes files and folders, not standard input");
    if (!names_stream(args) && json_object_get(args, "id"))
        return engram_fail(err, ENGRAM_ERR_INVALID,
                           "only standard input takes an id; a file's is its path");
    const char *encoding = json_string_value(json_object_get(args, "encoding"));
    return encoding ? engram_encoding_find(encoding, &(engram_encoding){0}, err) : ENGRAM_OK;
}

static engram_status add_inputs(const engram_call *call, engram_tally *tally, engram_error *err)
{
    engram_add_options options = {.size = sizeof options,
                                  .space = engram_arg_text(call, "space"),
                                  .encoding = engram_arg_text(call, "encoding")};
    if (names_stream(call->args) && call->input >= 0)
        return engram_add_stream(call->memory, call->input, engram_arg_text(call, "id"), &options,
                                 tally, err);

    engram_buffer paths = {0}, expanded = {0};
    engram_put_strings(&paths, json_object_get(call->args, "paths"));
    const char **first = paths.data;
    if (call->is_served && first) { /* there is just the one */
        engram_put_expanded(&expanded, *first);
        *first = expanded.data;
    }
    engram_status st = expanded.failed ? engram_fail_nomem(err) : engram_buffer_status(&paths, err);
    if (st == ENGRAM_OK)
        st = engram_add_paths(call->memory, paths.data, engram_n_strings(&paths), &options, tally,
                              err);
    engram_buffer_free(&paths);
    engram_buffer_free(&expanded);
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
    if (engram_arg_flag(call, "watch")) return engram_watch(call, err);
    engram_status st = add_inputs(call, &tally, err);
    bool only_files_failed = engram_only_files_failed(call->memory);
    if (tally.n_added + tally.n_updated + tally.n_unchanged + tally.n_removed == 0) {
        if (only_files_failed && !call->is_served) engram_error_set(err, st, "nothing was added");
        return engram_blame_upload(call, st, err);
    }

    if (only_files_failed && call->is_served)
        st = ENGRAM_OK; /* the client has the counts, and the failures as warnings */
    else if (only_files_failed)
        engram_error_set(err, st, "%llu could not be added; the rest were",
                         (unsigned long long)tally.n_failed);
    if ((st == ENGRAM_OK || only_files_failed) && engram_call_reads(call)) {
        engram_status read = engram_read_stored(call, &tally, err);
        if (read != ENGRAM_OK) st = read;
    }
    engram_status sent = engram_emit(call, engram_json_tally(&tally), st == ENGRAM_OK ? err : NULL);
    return st == ENGRAM_OK ? sent : st;
}

const engram_op engram_op_add = {
    .name = "add",
    .summary = "Store files, folders or standard input, and have the model read them",
    .details =
        "Takes text, Markdown, source code, HTML, PDF, DOCX, EPUB, CSV, TSV, JSON and JSON\n"
        "Lines. A row that has a \"text\" is a document of its own. In a folder, skips what is\n"
        "binary, hidden, an obvious secret or listed in .gitignore. Adding again reads only\n"
        "the passages that changed, and drops what is gone. Text is searchable by its words\n"
        "before the model has read it.",
    .example = "add ~/notes README.md",
    .operands = {{"paths", ENGRAM_PARAM_TEXTS, "PATH... | -"}},
    .params =
        (const engram_param[]){
            {"space", ENGRAM_PARAM_TEXT, "NAME", "the space to add to (default: default)"},
            {"no-read", ENGRAM_PARAM_FLAG, NULL, "store the text only; this needs no model"},
            {"id", ENGRAM_PARAM_TEXT, "NAME",
             "the id for standard input; its extension tells the format"},
            {"encoding", ENGRAM_PARAM_TEXT, "NAME",
             "that of the text, such as shift_jis (default: detected)"},
            {"watch", ENGRAM_PARAM_FLAG, NULL, "go on, and keep the store up to date with them"},
            {0},
        },
    .is_watched = true,
    .traits = ENGRAM_WRITES | ENGRAM_LEAVES_UNREAD,
    .record = "Tally",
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
