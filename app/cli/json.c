#include "cli/json.h"

#include "base/buffer.h"
#include "base/json.h"
#include "ops/ops.h"

#include <inttypes.h>
#include <stdatomic.h>

static atomic_bool has_failed; /* it sticks, as a stream's error does */

static void put_ids(engram_buffer *line, const json_t *lists)
{
    engram_buffer_puts(line, "[");
    for (size_t i = 0; i < json_array_size(lists); i++) {
        const json_t *ids = json_array_get(lists, i);
        engram_buffer_puts(line, i > 0 ? ", [" : "[");
        for (size_t j = 0; j < json_array_size(ids); j++)
            engram_buffer_printf(line, "%s%" PRIu64, j > 0 ? ", " : "",
                                 engram_id_value(json_array_get(ids, j)));
        engram_buffer_puts(line, "]");
    }
    engram_buffer_puts(line, "]");
}

void engram_print_json(const json_t *record)
{
    json_t *object = (json_t *)record; /* Jansson has no constant iterator */
    const json_t *ids = json_object_get(record, "ids");
    const json_t *next_id = json_object_get(record, "next_id");
    const char *separator = "";
    engram_buffer line = {0};
    engram_buffer_puts(&line, "{");
    for (void *i = json_object_iter(object); i; i = json_object_iter_next(object, i)) {
        const json_t *value = json_object_iter_value(i);
        /* Our names need no escapes. */
        engram_buffer_printf(&line, "%s\"%s\": ", separator, json_object_iter_key(i));
        if (value == ids)
            put_ids(&line, value);
        else if (value == next_id)
            engram_buffer_printf(&line, "%" PRIu64, engram_id_value(value));
        else
            engram_json_dump(&line, value, JSON_REAL_PRECISION(15));
        separator = ", ";
    }
    engram_buffer_puts(&line, "}\n");
    if (line.failed)
        has_failed = true;
    else
        fwrite(line.data, 1, line.size, stdout);
    engram_buffer_free(&line);
}

engram_status engram_json_check_printed(engram_error *err)
{
    if (!has_failed) return ENGRAM_OK;
    return engram_fail(err, ENGRAM_ERR_NOMEM, "a result was not printed: out of memory");
}
