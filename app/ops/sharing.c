/* export and import. */
#include "ops/call.h"

#include <string.h>

/* Elsewhere a dash is a standard stream, so it must not quietly name a file here. */
static engram_status check_file(const json_t *args, engram_error *err)
{
    const char *path = json_string_value(json_object_get(args, "file"));
    if (!path || strcmp(path, "-") != 0) return ENGRAM_OK;
    return engram_fail(err, ENGRAM_ERR_INVALID, "FILE cannot be a standard stream: name a file");
}

static engram_status check_export(const json_t *args, engram_error *err)
{
    if (json_is_true(json_object_get(args, "fingerprints"))) return check_file(args, err);
    return engram_fail(err, ENGRAM_ERR_INVALID, "say what to export: --fingerprints");
}

static engram_status run_export(const engram_call *call, engram_error *err)
{
    const char *path = engram_arg_text(call, "file");
    engram_export_options options = {.size = sizeof options,
                                     .space = engram_arg_text(call, "space"),
                                     .fingerprints = engram_arg_flag(call, "fingerprints")};
    engram_tally tally = {.size = sizeof tally};
    engram_status st = engram_export(call->memory, path, &options, &tally, err);
    if (st != ENGRAM_OK) return st;
    return engram_emit(call,
                       json_pack("{so sI}", "path", engram_json_path(path), "exported",
                                 (json_int_t)tally.n_exported),
                       err);
}

const engram_op engram_op_export = {
    .name = "export",
    .summary = "Write documents' fingerprints to a file, for another store to import",
    .details = "The file holds ids, titles and fingerprints, and no text. But a file's id is its\n"
               "whole path, and fingerprints tell what a document is about, so share it as you\n"
               "would a summary.",
    .example = "export --fingerprints notes.safetensors",
    .operands = {{"file", ENGRAM_PARAM_TEXT, "FILE"}},
    .params =
        (const engram_param[]){
            {"fingerprints", ENGRAM_PARAM_FLAG, NULL, "export fingerprints (required)"},
            {"space", ENGRAM_PARAM_TEXT, "NAME", "export only this space"},
            {0},
        },
    .check = check_export,
    .run = run_export,
};

static engram_status run_import(const engram_call *call, engram_error *err)
{
    engram_import_options options = {.size = sizeof options,
                                     .space = engram_arg_text(call, "space")};
    engram_tally tally = {.size = sizeof tally};
    engram_status st =
        engram_import(call->memory, engram_arg_text(call, "file"), &options, &tally, err);
    return st == ENGRAM_OK ? engram_emit(call, engram_json_tally(&tally), err) : st;
}

const engram_op engram_op_import = {
    .name = "import",
    .summary = "Take in the fingerprints that another store exported",
    .details = "Their documents have no text, but `similar` finds them, whichever model took the\n"
               "fingerprints. `forget FILE` removes them all again.",
    .example = "import theirs.safetensors --space theirs",
    .operands = {{"file", ENGRAM_PARAM_TEXT, "FILE"}},
    .params =
        (const engram_param[]){
            {"space", ENGRAM_PARAM_TEXT, "NAME", "where to put them (default: imported)"},
            {0},
        },
    .check = check_file,
    .run = run_import,
};
