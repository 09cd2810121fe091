#include "ops/vec_input.h"

#include "exchange/npy.h"
#include "text/decode.h"

#include <fcntl.h>
#include <unistd.h>

#define MAX_IDS_FILE UINT32_MAX

static bool is_stream(const char *path)
{
    return path && strcmp(path, "-") == 0;
}

static const char *name_of(const char *path)
{
    return is_stream(path) ? "standard input" : path;
}

engram_status engram_check_streams(const json_t *args, engram_error *err)
{
    static const char *const files[] = {"vectors", "queries", "ids", "allow"};
    size_t n = 0;
    for (size_t i = 0; i < ENGRAM_COUNT(files); i++)
        n += is_stream(json_string_value(json_object_get(args, files[i])));
    if (n > 1) return engram_fail(err, ENGRAM_ERR_INVALID, "only one file can be standard input");
    if (is_stream(json_string_value(json_object_get(args, "index"))))
        return engram_fail(err, ENGRAM_ERR_INVALID, "INDEX must be a file, not -");
    return ENGRAM_OK;
}

engram_status engram_arg_vectors(const engram_call *call, const char *name, engram_vectors **out,
                                 engram_error *err)
{
    const char *path = engram_arg_text(call, name);
    if (is_stream(path)) return engram_vectors_open(call->input, name_of(path), out, err);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return engram_fail_errno(err, path);
    engram_status st = engram_vectors_open(fd, path, out, err);
    close(fd);
    return st;
}

static engram_status parse_ids(const engram_buffer *bytes, engram_buffer *ids, engram_error *err)
{
    if (!engram_buffer_extend(ids, 0)) return engram_fail_nomem(err);
    if (engram_npy_recognise(bytes->data, bytes->size))
        return engram_ids_from_npy(bytes->data, bytes->size, ids, err);

    engram_buffer text = {0};
    engram_status st = engram_text_decode(bytes->data, bytes->size, &text, err);
    if (st == ENGRAM_ERR_UNSUPPORTED)
        engram_error_set(err, st, "ids must be in .npy, or in text with one on each line");
    if (st == ENGRAM_OK) st = engram_ids_from_text(engram_buffer_text(&text), ids, err);
    engram_buffer_free(&text);
    return st;
}

engram_status engram_arg_ids(const engram_call *call, const char *name, engram_buffer *ids,
                             engram_error *err)
{
    const char *path = engram_arg_text(call, name);
    if (!path) return ENGRAM_OK;
    engram_buffer bytes = {0};
    engram_status st = engram_call_read(call, path, MAX_IDS_FILE, &bytes, err);
    if (st == ENGRAM_OK) st = engram_blame(path, parse_ids(&bytes, ids, err), err);
    engram_buffer_free(&bytes);
    return st;
}

engram_status engram_blame(const char *path, engram_status st, engram_error *err)
{
    if (st == ENGRAM_ERR_INVALID || st == ENGRAM_ERR_UNSUPPORTED || st == ENGRAM_ERR_NOT_FOUND ||
        st == ENGRAM_ERR_LIMIT)
        engram_error_prefix(err, "%s", name_of(path));
    return st;
}
