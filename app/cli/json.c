#include "cli/json.h"

#include "ops/ops.h"

#include <inttypes.h>

static void print_ids(const json_t *lists)
{
    putchar('[');
    for (size_t i = 0; i < json_array_size(lists); i++) {
        const json_t *ids = json_array_get(lists, i);
        fputs(i > 0 ? ", [" : "[", stdout);
        for (size_t j = 0; j < json_array_size(ids); j++)
            printf("%s%" PRIu64, j > 0 ? ", " : "", engram_id_value(json_array_get(ids, j)));
        putchar(']');
    }
    putchar(']');
}

void engram_print_json(const json_t *record)
{
    json_t *object = (json_t *)record; /* Jansson has no constant iterator */
    const json_t *ids = json_object_get(record, "ids");
    const json_t *next_id = json_object_get(record, "next_id");
    const char *separator = "";
    putchar('{');
    for (void *i = json_object_iter(object); i; i = json_object_iter_next(object, i)) {
        const json_t *value = json_object_iter_value(i);
        printf("%s\"%s\": ", separator, json_object_iter_key(i)); /* our names need no escapes */
        if (value == ids)
            print_ids(value);
        else if (value == next_id)
            printf("%" PRIu64, engram_id_value(value));
        else
            json_dumpf(value, stdout, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
        separator = ", ";
    }
    puts("}");
}
