/* JSON files. An array of rows, as in JSON Lines, gives a document for each. Any other array of
 * objects or strings is one document, with a line for each. The rest are plain text.
 *
 * Elements are parsed one at a time, since a tree takes many times the size of its text. */
#include "text/formats/escapes.h"
#include "text/formats/prose.h"
#include "text/formats/records.h"
#include "text/formats/unwrap.h"
#include "text/json.h"

#include <inttypes.h>

typedef struct {
    engram_records rows;
    engram_prose prose;
    const char *json; /* within the file's text */
    size_t size;
    uint64_t line; /* of the element in hand */

    /* What a first pass finds. */
    uint64_t n_elements, n_rows;
    uint64_t odd_line; /* of the first element that is no row */
    engram_error oddity;

    bool has_warned;
} array;

typedef engram_status element_fn(array *a, json_t *element, engram_error *err);

/* ENGRAM_ERR_UNSUPPORTED if it holds numbers or arrays, which gain nothing by being parsed. */
static engram_status each_element(array *a, const engram_buffer *text, element_fn *take,
                                  engram_error *err)
{
    const char *counted = text->data;
    engram_json_elements elements = engram_json_elements_of(a->json, a->size);
    engram_status st = ENGRAM_OK;
    for (a->line = 1; st == ENGRAM_OK && engram_json_next_element(&elements);) {
        a->line += engram_count_line_feeds(counted, (size_t)(elements.text - counted));
        counted = elements.text;
        if (!strchr("{\"n", *elements.text)) return ENGRAM_ERR_UNSUPPORTED;
        json_t *element = NULL;
        st = engram_json_parse(elements.text, elements.size, &element, err);
        if (st == ENGRAM_OK && !json_is_null(element)) st = take(a, element, err);
        if (st == ENGRAM_OK) st = engram_reading_check(a->rows.reading, a->prose.text.size, err);
        json_decref(element);
    }
    if (st != ENGRAM_OK || elements.is_whole) return st;
    return engram_fail(err, ENGRAM_ERR_INVALID, "not one whole JSON array");
}

/* Exports write an empty cell as null or as "". */
static engram_status mend_gaps(json_t *element, engram_error *err)
{
    static const char *const ids[] = {"_id", "id"};
    for (size_t i = 0; i < ENGRAM_COUNT(ids); i++) {
        const json_t *id = json_object_get(element, ids[i]);
        if (json_is_null(id) || (json_is_string(id) && json_string_length(id) == 0))
            json_object_del(element, ids[i]);
    }
    if (!json_is_null(json_object_get(element, "text"))) return ENGRAM_OK;
    bool failed = json_object_set_new(element, "text", json_string("")) != 0;
    return failed ? engram_fail_nomem(err) : ENGRAM_OK;
}

static engram_status examine(array *a, json_t *element, engram_error *err)
{
    engram_error cause;
    engram_status st = mend_gaps(element, &cause);
    if (st == ENGRAM_OK) st = engram_row_fill(&a->rows.row, element, &cause);
    a->n_elements++;
    a->n_rows += st == ENGRAM_OK;
    if (st != ENGRAM_OK && a->odd_line == 0) {
        a->odd_line = a->line;
        a->oddity = cause;
    }
    return st == ENGRAM_ERR_NOMEM ? engram_fail_nomem(err) : ENGRAM_OK;
}

static void warn_of_nested(array *a, json_t *element)
{
    const engram_source *source = a->rows.reading->source;
    for (void *at = json_object_iter(element); at && !a->has_warned;
         at = json_object_iter_next(element, at)) {
        const char *key = json_object_iter_key(at);
        const json_t *value = json_object_iter_value(at);
        if (json_array_size(value) + json_object_size(value) == 0 || strcmp(key, "metadata") == 0)
            continue;
        engram_warn(source->observer,
                    "%s:%" PRIu64 ": \"%s\" is not stored, nor is any other list or object in a "
                    "row, unless it is in \"metadata\"",
                    engram_source_label(source), a->line, key);
        a->has_warned = true;
    }
}

static engram_status put_row(array *a, json_t *element, engram_error *err)
{
    warn_of_nested(a, element);
    engram_status st = mend_gaps(element, err);
    return st == ENGRAM_OK ? engram_records_put(&a->rows, element, a->line, err) : st;
}

static engram_status put_line(array *a, json_t *element, engram_error *err)
{
    if (json_is_string(element))
        engram_prose_words(&a->prose, json_string_value(element), json_string_length(element));
    engram_buffer spelled = {0};
    size_t n_put = 0;
    for (void *at = json_object_iter(element); at; at = json_object_iter_next(element, at)) {
        const char *key = json_object_iter_key(at);
        json_t *value = json_object_iter_value(at);
        engram_buffer_truncate(&spelled, 0);
        if (json_is_string(value)) {
            engram_buffer_puts(&spelled, json_string_value(value));
        } else if (!json_is_null(value)) {
            engram_json_put(&spelled, value);
            engram_open_escapes(&spelled);
        }
        if (spelled.size > 0)
            engram_prose_field(&a->prose, n_put++, key, strlen(key), spelled.data);
    }
    engram_prose_end_row(&a->prose);
    engram_status st = engram_buffer_status(&spelled, err);
    engram_buffer_free(&spelled);
    return st;
}

static engram_status read_plain(engram_reading *reading, engram_buffer *text, engram_error *err)
{
    engram_open_escapes(text);
    return engram_reading_finish(reading, text, NULL, "{}", err);
}

static engram_status read_array(array *a, engram_buffer *text, engram_error *err)
{
    engram_reading *reading = a->rows.reading;
    const engram_observer *observer = reading->source->observer;
    const char *label = engram_source_label(reading->source);
    engram_error cause;
    engram_status st = each_element(a, text, examine, &cause);
    if (st == ENGRAM_ERR_INVALID)
        engram_warn(observer, "%s:%" PRIu64 ": %s, so the file is stored as plain text", label,
                    a->line, cause.message);
    if (st == ENGRAM_ERR_INVALID || st == ENGRAM_ERR_UNSUPPORTED)
        return read_plain(reading, text, err);
    if (st != ENGRAM_OK) return engram_fail(err, st, "%s", cause.message);
    if (a->n_rows > 0 && a->n_rows == a->n_elements) return each_element(a, text, put_row, err);

    if (2 * a->n_rows >= a->n_elements && a->odd_line > 0)
        engram_warn(observer, "%s:%" PRIu64 ": %s, so the file is stored as one document", label,
                    a->odd_line, a->oddity.message);
    st = each_element(a, text, put_line, err);
    engram_prose_finish(&a->prose);
    return st == ENGRAM_OK ? engram_reading_finish(reading, &a->prose.text, NULL, "{}", err) : st;
}

engram_status engram_read_json(engram_reading *reading, engram_buffer *text, engram_error *err)
{
    array a = {.rows = {reading}, .json = engram_buffer_text(text), .size = text->size};
    engram_unwrap(&a.json, &a.size);
    engram_status st = engram_json_check_depth(a.json, a.size, err);
    if (st != ENGRAM_OK) return st;
    if (a.json[engram_space_span(a.json, a.size)] != '[') return read_plain(reading, text, err);

    st = read_array(&a, text, err);
    engram_records_free(&a.rows);
    engram_buffer_free(&a.prose.text);
    return st;
}
