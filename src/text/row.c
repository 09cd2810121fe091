#include "text/row.h"

#include "text/decode.h"

#include <string.h>

/* Exports write null for an empty cell, so that counts as absent. */
static json_t *field(const json_t *object, const char *key)
{
    json_t *value = json_object_get(object, key);
    return json_is_null(value) ? NULL : value;
}

static const char *id_key(const json_t *object)
{
    return field(object, "_id") ? "_id" : "id";
}

static engram_status wrong_type(const char *key, const char *type, engram_error *err)
{
    return engram_fail(err, ENGRAM_ERR_INVALID, "\"%s\" must be %s", key, type);
}

static engram_status put_string(const json_t *string, engram_buffer *out, engram_error *err)
{
    return engram_text_normalise(json_string_value(string), json_string_length(string), out, err);
}

/* An id or a title, if there is one. */
static engram_status put_label(const json_t *object, const char *key, engram_buffer *out,
                               engram_error *err)
{
    json_t *value = field(object, key);
    if (!value) return ENGRAM_OK;
    if (json_is_string(value)) return put_string(value, out, err);
    if (!json_is_number(value)) return wrong_type(key, "a string or a number", err);

    engram_json_put(out, value);
    /* Data frames write 7 as 7.0 when its column has a gap. */
    if (out->size > 2 && strcmp(engram_buffer_text(out) + out->size - 2, ".0") == 0)
        engram_buffer_truncate(out, out->size - 2);
    return engram_buffer_status(out, err);
}

engram_status engram_row_put_id(const json_t *object, engram_buffer *out, engram_error *err)
{
    const char *key = id_key(object);
    engram_status st = put_label(object, key, out, err);
    if (st != ENGRAM_OK || out->size > 0 || !field(object, key)) return st;
    return engram_fail(err, ENGRAM_ERR_INVALID, "\"%s\" is empty", key);
}

static bool is_extra_field(const json_t *object, const char *key)
{
    const json_t *value = field(object, key);
    return value && !json_is_object(value) && !json_is_array(value) && strcmp(key, "text") != 0 &&
           strcmp(key, "title") != 0 && strcmp(key, id_key(object)) != 0;
}

static engram_status put_metadata(json_t *object, engram_buffer *out, engram_error *err)
{
    json_t *given = field(object, "metadata");
    if (given && !json_is_object(given)) return wrong_type("metadata", "an object", err);
    json_t *all = given ? json_incref(given) : json_object();
    if (!all) return engram_fail_nomem(err);

    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        const char *key = json_object_iter_key(at);
        if (is_extra_field(object, key) && !json_object_get(all, key))
            out->failed |= json_object_set_nocheck(all, key, json_object_iter_value(at)) != 0;
    }
    engram_json_put(out, all);
    json_decref(all);
    return engram_buffer_status(out, err);
}

engram_status engram_row_fill(engram_row *row, json_t *object, engram_error *err)
{
    engram_buffer_truncate(&row->id, 0);
    engram_buffer_truncate(&row->title, 0);
    engram_buffer_truncate(&row->metadata, 0);
    engram_buffer_truncate(&row->text, 0);

    const json_t *text = json_object_get(object, "text");
    if (!text) return engram_fail(err, ENGRAM_ERR_UNSUPPORTED, "the row has no \"text\"");
    if (!json_is_string(text)) return wrong_type("text", "a string", err);

    engram_status st = engram_row_put_id(object, &row->id, err);
    if (st == ENGRAM_OK) st = put_label(object, "title", &row->title, err);
    if (st == ENGRAM_OK) st = put_metadata(object, &row->metadata, err);
    return st == ENGRAM_OK ? put_string(text, &row->text, err) : st;
}

engram_status engram_row_parse(engram_row *row, const char *line, size_t n, engram_error *err)
{
    json_t *object = NULL;
    engram_status st = engram_json_parse(line, n, &object, err);
    if (st == ENGRAM_OK) st = engram_row_fill(row, object, err);
    json_decref(object);
    return st;
}

engram_source_document engram_row_document(const engram_row *row, uint64_t line)
{
    return (engram_source_document){engram_buffer_text(&row->id),
                                    engram_buffer_text(&row->title),
                                    row->metadata.data,
                                    engram_buffer_text(&row->text),
                                    row->text.size,
                                    line};
}

void engram_row_free(engram_row *row)
{
    engram_buffer_free(&row->id);
    engram_buffer_free(&row->title);
    engram_buffer_free(&row->metadata);
    engram_buffer_free(&row->text);
}

engram_status engram_row_detect(const char *line, size_t n, bool *is_row, engram_error *err)
{
    /* The line may be a whole minified file, whose tree would take many times its size. */
    *is_row = engram_json_has_key(line, n, "text") &&
              (engram_json_has_key(line, n, "_id") || engram_json_has_key(line, n, "id"));
    if (!*is_row) return ENGRAM_OK;

    json_t *object = NULL;
    engram_status st = engram_json_parse(line, n, &object, NULL);
    json_decref(object);
    *is_row = st != ENGRAM_ERR_INVALID;
    return st == ENGRAM_ERR_NOMEM ? engram_fail_nomem(err) : ENGRAM_OK;
}
