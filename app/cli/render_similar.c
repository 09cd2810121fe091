#include "cli/render_similar.h"

#include "cli/fields.h"

#include <stdbool.h>
#include <string.h>

static void print_neighbour(const json_t *document)
{
    engram_print_id(stdout, text_of(document, "id"));
    if (*text_of(document, "title") != '\0') fputs("  ", stdout);
    engram_print_line(stdout, text_of(document, "title"));
    if (strcmp(text_of(document, "space"), "default") != 0) {
        fputs("  [", stdout);
        engram_print_line(stdout, text_of(document, "space"));
        putchar(']');
    }
    puts(json_is_true(json_object_get(document, "bridged")) ? "  (bridged)" : "");
}

void engram_render_similar(const json_t *record)
{
    const json_t *group = json_object_get(record, "duplicates");
    const json_t *list = group ? group : json_object_get(record, "similar");
    if (json_array_size(list) == 0)
        fputs(group ? "No documents are duplicates.\n" : "No document is similar.\n", stderr);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *document = json_array_get(list, i);
        if (!group || i > 0) printf("%*.2f  ", group ? 6 : 5, number_of(document, "score"));
        print_neighbour(document);
    }
}
