/* export and import. */
#include "ops/sharing.h"

#include "memory/hosting.h"
#include "ops/call.h"

#include <string.h>

uint64_t engram_max_file(const engram_call *call)
{
    return engram_bytes_of(call->args, "max-file");
}

/* Elsewhere a dash is a standard stream, so it must not quietly name a file here. */
static engram_status check_file(const json_t *args, engram_error *err)
{
    const char *path = json_string_value(json_object_get(args, "file"));
    if (!path || strcmp(path, "-") != 0) return ENGRAM_OK;
    return engram_fail(err, ENGRAM_ERR_INVALID, "FILE cannot be a standard stream: name a file");
}

/* Takes over the record. */
static json_t *with_caches(json_t *record, const engram_tally *t)
{
    return engram_json_merge(record,
                             json_pack("{sI sI}", "passages_with_keys", (json_int_t)t->n_with_keys,
                                       "passages_with_kv", (json_int_t)t->n_with_kv));
}

static engram_status run_export(const engram_call *call, engram_error *err)
{
    const char *path = engram_arg_text(call, "file"), *format = engram_arg_text(call, "format");
    if (!format) format = engram_arg_flag(call, "fingerprints") ? "fingerprints" : "bundle";
    engram_export_options options = {
        .size = sizeof options,
        .space = engram_arg_text(call, "space"),
        .format = format,
        .document = engram_arg_text(call, "document"),
        .keys = engram_arg_flag(call, "keys"),
        .kv = engram_arg_flag(call, "kv"),
        .int8 = engram_arg_flag(call, "int8"),
        .slot_version = engram_arg_count(call, "slot-version"),
        .n_streams = engram_arg_count(call, "streams"),
        .transposed = engram_arg_flag(call, "transposed"),
    };
    engram_tally t = {.size = sizeof t};
    engram_status st = engram_export(call->memory, path, &options, &t, err);
    if (st != ENGRAM_OK) return st;
    json_t *record =
        json_pack("{so sI}", "path", engram_json_path(path), "exported", (json_int_t)t.n_exported);
    return engram_emit(call, strcmp(format, "bundle") == 0 ? with_caches(record, &t) : record, err);
}

const engram_op engram_op_export = {
    .name = "export",
    .summary = "Write documents to a file, for another store or another program",
    .details =
        "A bundle, the default, holds text, titles and metadata. A certificate is under 1 KB, and\n"
        "holds one document's fingerprint; paper and egr1 are other programs' certificates. A\n"
        "slot holds one document's prefix, for llama-server. A file's id is its whole path, and\n"
        "fingerprints tell what a document is about, so share even those as you would a summary.",
    .example = "export notes.eng --space notes --kv",
    .operands = {{"file", ENGRAM_PARAM_TEXT, "FILE"}},
    .params =
        (const engram_param[]){
            {"format", ENGRAM_PARAM_CHOICE, "bundle|certificate|fingerprints|paper|egr1|slot",
             "default: bundle"},
            {"fingerprints", ENGRAM_PARAM_FLAG, NULL, "the same as --format fingerprints",
             "format"},
            {"space", ENGRAM_PARAM_TEXT, "NAME", "export only this space"},
            {"document", ENGRAM_PARAM_TEXT, "DOCUMENT", "export only this document"},
            {"keys", ENGRAM_PARAM_FLAG, NULL, "bundle: add the search keys"},
            {"kv", ENGRAM_PARAM_FLAG, NULL, "bundle: add the passages' KV"},
            {"int8", ENGRAM_PARAM_FLAG, NULL, "certificate: a byte for each number, not f16"},
            {"slot-version", ENGRAM_PARAM_COUNT, "N", "slot: the version that the server reads"},
            {"streams", ENGRAM_PARAM_COUNT, "N", "slot: the streams in the server's cache"},
            {"transposed", ENGRAM_PARAM_FLAG, NULL, "slot: the server has no flash attention"},
            {0},
        },
    .check = check_file,
    .run = run_export,
};

static engram_status run_import(const engram_call *call, engram_error *err)
{
    engram_import_options options = {.size = sizeof options,
                                     .space = engram_arg_text(call, "space"),
                                     .document = engram_arg_text(call, "document"),
                                     .trust_kv = engram_arg_flag(call, "trust-kv"),
                                     .max_bytes = engram_max_file(call)};
    engram_tally tally = {.size = sizeof tally};
    const char *upload = engram_arg_text(call, "upload");
    engram_status st =
        upload ? engram_import_upload(call->memory, call->input, upload, &options, &tally, err)
               : engram_import(call->memory, engram_arg_text(call, "file"), &options, &tally, err);
    if (st != ENGRAM_OK) return engram_blame_upload(call, st, err);

    if (tally.n_texts > 0 && engram_call_reads(call)) st = engram_read_stored(call, &tally, err);
    engram_status sent = engram_emit(call, with_caches(engram_json_tally(&tally), &tally),
                                     st == ENGRAM_OK ? err : NULL);
    return st == ENGRAM_OK ? sent : st;
}

const engram_op engram_op_import = {
    .name = "import",
    .summary = "Take in what another store or another program exported",
    .details =
        "FILE may be an http or https URL, or engram-kv's folder. All of it is imported, or none.\n"
        "What the store already has is not added again, and your own documents are never changed.\n"
        "KV could say something other than its text, so the model reads the text itself unless\n"
        "you give --trust-kv. `forget --origin FILE` undoes an import.",
    .example = "import theirs.eng --space theirs",
    .operands = {{"file", ENGRAM_PARAM_TEXT, "FILE"}},
    .params =
        (const engram_param[]){
            {"space", ENGRAM_PARAM_TEXT, "NAME", "where to put them (default: imported)"},
            {"no-read", ENGRAM_PARAM_FLAG, NULL, "store the text, and leave reading for later"},
            {"trust-kv", ENGRAM_PARAM_FLAG, NULL, "take its KV and keys, after checking a sample"},
            {"document", ENGRAM_PARAM_TEXT, "NAME", "the id, for a format that holds one document"},
            ENGRAM_MAX_FILE_PARAM,
            {0},
        },
    .served_params =
        (const engram_param[]){
            {"upload", ENGRAM_PARAM_TEXT, "NAME",
             "what to call the file; its origin is upload:NAME"},
            {0},
        },
    .traits = ENGRAM_WRITES | ENGRAM_LEAVES_UNREAD | ENGRAM_RUNS_MODEL,
    .record = "Tally",
    .check = check_file,
    .run = run_import,
};
