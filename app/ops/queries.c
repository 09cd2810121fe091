#include "ops/queries.h"

#include "text/decode.h"
#include "text/json.h"

#include <stdlib.h>
#include <string.h>

/* A string as it is, and any other scalar as JSON spells it, but 7.0 as 7. NULL for anything
 * else. */
static json_t *spell(const char *prefix, const char *separator, const json_t *value)
{
    if (!value || json_is_object(value) || json_is_array(value)) return NULL;
    if (json_is_string(value))
        return json_sprintf("%s%s%s", prefix, separator, json_string_value(value));
    char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    char *point = text ? strrchr(text, '.') : NULL;
    if (point && strcmp(point, ".0") == 0) *point = '\0';
    json_t *spelt = text ? json_sprintf("%s%s%s", prefix, separator, text) : NULL;
    free(text);
    return spelt;
}

static json_t *as_pair(json_t *value)
{
    return json_is_string(value) && strchr(json_string_value(value), '=') ? json_incref(value)
                                                                          : NULL;
}

json_t *engram_json_conditions(json_t *where)
{
    json_t *list = json_array(), *value = NULL;
    const char *key = NULL;
    size_t index = 0;
    bool ok = true;
    if (json_is_object(where)) {
        json_object_foreach(where, key, value) ok &=
            json_array_append_new(list, spell(key, "=", value)) == 0;
    } else if (json_is_array(where)) {
        json_array_foreach(where, index, value) ok &=
            json_array_append_new(list, as_pair(value)) == 0;
    } else if (where && !json_is_null(where)) {
        ok = json_array_append_new(list, as_pair(where)) == 0;
    }
    if (ok) return list;
    json_decref(list);
    return NULL;
}

static engram_status parse_row(const char *line, size_t n, size_t number, json_t *queries,
                               engram_error *err)
{
    json_t *row = NULL;
    engram_status st = engram_json_parse(line, n, &row, err);
    if (st != ENGRAM_OK) return st;

    json_t *given_id = json_object_get(row, json_object_get(row, "_id") ? "_id" : "id");
    json_t *id = json_is_null(given_id) ? NULL : spell("", "", given_id);
    json_t *text = json_object_get(row, "text"),
           *where = engram_json_conditions(json_object_get(row, "where"));
    if (!id || !json_is_string(text))
        st = engram_fail(err, ENGRAM_ERR_INVALID, "a query needs an \"_id\" and a \"text\"");
    else if (!where)
        st = engram_fail(err, ENGRAM_ERR_INVALID, "\"where\" must be like {\"KEY\": \"VALUE\"}");
    else if (json_array_append_new(queries,
                                   json_pack("{sO sO sO sI sO}", "id", id, "text", text, "where",
                                             where, "line", (json_int_t)number, "row", row)))
        st = engram_fail_nomem(err);
    json_decref(id);
    json_decref(where);
    json_decref(row);
    return st;
}

engram_status engram_queries_parse(const void *bytes, size_t n, json_t **out, engram_error *err)
{
    engram_buffer text = {0};
    json_t *queries = json_array();
    engram_status st = queries ? engram_text_decode(bytes, n, &text, err) : engram_fail_nomem(err);
    const char *line = engram_buffer_text(&text);
    for (size_t number = 1; st == ENGRAM_OK && *line != '\0'; number++) {
        size_t length = strcspn(line, "\n");
        if (strspn(line, " \t") < length) st = parse_row(line, length, number, queries, err);
        if (st != ENGRAM_OK) engram_error_prefix(err, "line %zu", number);
        line += length + (line[length] == '\n');
    }
    if (st == ENGRAM_OK && json_array_size(queries) == 0)
        st = engram_fail(err, ENGRAM_ERR_INVALID, "there are no queries");
    engram_buffer_free(&text);
    if (st != ENGRAM_OK) json_decref(queries);
    *out = st == ENGRAM_OK ? queries : NULL;
    return st;
}

/* "a.b" is a key, or else reaches into an object. */
static const json_t *look_up(const json_t *object, const char *key)
{
    while (object && !json_object_get(object, key)) {
        const char *dot = strchr(key, '.');
        char *outer = dot ? strndup(key, (size_t)(dot - key)) : NULL;
        if (!outer) return NULL;
        object = json_object_get(object, outer);
        key = dot + 1;
        free(outer);
    }
    return json_object_get(object, key);
}

engram_status engram_query_confine(json_t *query, const char *key, engram_error *err)
{
    /* As with a document, a field of the row itself counts as metadata. */
    const json_t *row = json_object_get(query, "row");
    const json_t *value = look_up(json_object_get(row, "metadata"), key);
    if (!value) value = json_object_get(row, key);
    if (!value || json_is_null(value))
        return engram_fail(err, ENGRAM_ERR_INVALID, "the query has no metadata \"%s\"", key);
    if (json_is_object(value) || json_is_array(value))
        return engram_fail(err, ENGRAM_ERR_INVALID, "the query's \"%s\" must be one value", key);
    return json_array_append_new(json_object_get(query, "where"), spell(key, "=", value)) == 0
               ? ENGRAM_OK
               : engram_fail_nomem(err);
}
