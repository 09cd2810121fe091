#include "text/formats/records.h"

#include <inttypes.h>
#include <string.h>

/* A spreadsheet or a data frame may write 7 as 7.0, or as 7,00. */
static void drop_zero_fraction(engram_buffer *id)
{
    const char *text = engram_buffer_text(id);
    size_t whole = strspn(text, "0123456789");
    if (whole > 0 && whole + 1 < id->size && strchr(".,", text[whole]) &&
        whole + 1 + strspn(text + whole + 1, "0") == id->size)
        engram_buffer_truncate(id, whole);
}

static engram_status qualify(engram_records *rows, json_t *object, engram_error *err)
{
    engram_buffer *id = &rows->row.id;
    engram_buffer_truncate(id, 0);
    engram_status st = engram_row_put_id(object, id, err);
    if (st != ENGRAM_OK) return st;
    drop_zero_fraction(id);
    bool failed = false;
    if (id->size > 0 && !(json_object_get(object, "_id") && json_object_get(object, "id")))
        failed = json_object_set_new(object, "id", json_string(id->data)) != 0;

    if (!rows->taken) rows->taken = json_object();
    if (id->size == 0 || json_object_get(rows->taken, id->data)) {
        engram_buffer_truncate(id, 0);
        engram_buffer_printf(id, "row-%" PRIu64, rows->n_rows);
    }
    while (!id->failed && json_object_get(rows->taken, id->data)) engram_buffer_puts(id, "+");
    failed = failed || id->failed || json_object_set_new(rows->taken, id->data, json_true()) != 0 ||
             json_object_set_new(object, "_id", json_string(id->data)) != 0;
    return failed ? engram_fail_nomem(err) : ENGRAM_OK;
}

engram_status engram_records_put(engram_records *rows, json_t *object, uint64_t line,
                                 engram_error *err)
{
    const char *name = rows->reading->source->name;
    rows->n_rows++;
    engram_status st = name ? qualify(rows, object, err) : ENGRAM_OK;
    if (st == ENGRAM_OK) st = engram_row_fill(&rows->row, object, err);
    if (st != ENGRAM_OK) return st;

    engram_source_document document = engram_row_document(&rows->row, line);
    engram_buffer id = {0};
    if (name) {
        engram_buffer_printf(&id, "%s#%s", name, document.id);
        document.id = id.data;
    }
    st = id.failed ? engram_fail_nomem(err) : engram_reading_visit(rows->reading, &document, err);
    engram_buffer_free(&id);
    return st;
}

void engram_records_free(engram_records *rows)
{
    json_decref(rows->taken);
    engram_row_free(&rows->row);
}
