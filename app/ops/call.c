#include "ops/call.h"

#include "base/file.h"
#include "base/utf8.h"
#include "memory/hosting.h"

#include <string.h>

engram_status engram_read_stored(const engram_call *call, engram_tally *tally, engram_error *err)
{
    engram_error cause;
    engram_status st = engram_read(call->memory, tally, &cause);
    if (st == ENGRAM_OK) return st;
    return engram_fail(err, st, "%s; the text is stored, and `engram read` will finish reading it",
                       cause.message);
}

engram_status engram_blame_upload(const engram_call *call, engram_status st, engram_error *err)
{
    if (!call->is_served || call->input < 0 || engram_store_is_damaged(call->memory) ||
        (st != ENGRAM_ERR_CORRUPT && st != ENGRAM_ERR_NOT_FOUND))
        return st;
    if (err) err->code = ENGRAM_ERR_UNSUPPORTED;
    return ENGRAM_ERR_UNSUPPORTED;
}

engram_status engram_call_read(const engram_call *call, const char *path, size_t limit,
                               engram_buffer *out, engram_error *err)
{
    return strcmp(path, "-") == 0 ? engram_fd_read(call->input, path, limit, out, err)
                                  : engram_file_read(path, limit, out, err);
}

void engram_put_strings(engram_buffer *pointers, const json_t *array)
{
    for (size_t i = 0; i < json_array_size(array); i++) {
        const char *text = json_string_value(json_array_get(array, i));
        engram_buffer_put(pointers, &text, sizeof text);
    }
}

engram_status engram_emit(const engram_call *call, json_t *record, engram_error *err)
{
    if (!record) return engram_fail_nomem(err);
    call->emit(record, call->user);
    json_decref(record);
    return ENGRAM_OK;
}

json_t *engram_json_append(json_t *array, json_t *item)
{
    if (json_array_append_new(array, item) == 0) return array;
    json_decref(array);
    return NULL;
}

json_t *engram_json_merge(json_t *object, json_t *more)
{
    if (json_object_update_new(object, more) == 0) return object;
    json_decref(object);
    return NULL;
}

void engram_put_json(engram_buffer *out, const json_t *value)
{
    engram_json_dump(out, value, JSON_COMPACT | JSON_REAL_PRECISION(15));
}

json_t *engram_json_path(const char *path)
{
    engram_buffer copy = {0};
    engram_buffer_puts(&copy, path);
    engram_utf8_scrub(copy.data, copy.size);
    json_t *string = json_string(copy.data);
    engram_buffer_free(&copy);
    return string;
}

json_t *engram_json_metadata(const char *metadata)
{
    return engram_json_load_string(metadata, 0);
}

json_t *engram_json_progress(const engram_event *event)
{
    return json_pack("{so ss sI sI}", "name", engram_json_path(event->text), "unit", event->subject,
                     "done", (json_int_t)event->done, "total", (json_int_t)event->total);
}

json_t *engram_json_tally(const engram_tally *tally)
{
    const engram_tally *t = tally;
    return json_pack("{sI sI sI sI sI sI sI sI sI sI sI sI}", "added", (json_int_t)t->n_added,
                     "updated", (json_int_t)t->n_updated, "unchanged", (json_int_t)t->n_unchanged,
                     "removed", (json_int_t)t->n_removed, "skipped", (json_int_t)t->n_skipped,
                     "failed", (json_int_t)t->n_failed, "passages_read",
                     (json_int_t)t->n_passages_read, "tokens_read", (json_int_t)t->n_tokens_read,
                     "bytes_freed", (json_int_t)t->n_bytes_freed, "recoded",
                     (json_int_t)t->n_recoded, "cooled", (json_int_t)t->n_cooled, "passages_stored",
                     (json_int_t)t->n_passages_stored);
}
