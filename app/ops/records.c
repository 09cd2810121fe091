#include "ops/records.h"

#include "base/embedded.h"
#include "base/json.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

extern const engram_embedded engram_embedded_records_json;

enum { MAX_PATH = 64 };

json_t *engram_record_schemas(void)
{
    return engram_json_load(engram_embedded_records_json.bytes, engram_embedded_records_json.size,
                            0, NULL);
}

json_t *engram_record_reference(const char *name)
{
    return json_pack("{ss+}", "$ref", "#/components/schemas/", name);
}

/* Whether a word of the selection is the path, followed by `next`. */
static bool has(const char *selection, const char *path, char next)
{
    size_t n = strlen(path);
    for (const char *word = selection; *word != '\0'; word += strspn(word, " ")) {
        if (strncmp(word, path, n) == 0 && (word[n] == '\0' ? ' ' : word[n]) == next) return true;
        word += strcspn(word, " ");
    }
    return false;
}

/* NOLINTBEGIN(misc-no-recursion): our own selections and schemas bound the depth */

typedef void descent_fn(json_t *value, const char *selection, const char *prefix);

static void prune(json_t *fields, const char *selection, const char *prefix, descent_fn *descend)
{
    const char *key = NULL;
    json_t *value = NULL;
    void *next = NULL;
    json_object_foreach_safe(fields, next, key, value)
    {
        char path[MAX_PATH];
        snprintf(path, sizeof path, "%s%s%s", prefix, *prefix ? "." : "", key);
        if (has(selection, path, '.'))
            descend(value, selection, path);
        else if (!has(selection, path, ' '))
            json_object_del(fields, key);
    }
}

static void prune_value(json_t *value, const char *selection, const char *prefix)
{
    for (size_t i = 0; i < json_array_size(value); i++)
        prune_value(json_array_get(value, i), selection, prefix);
    prune(value, selection, prefix, prune_value);
}

static void prune_schema(json_t *schema, const char *selection, const char *prefix)
{
    if (json_object_get(schema, "items")) schema = json_object_get(schema, "items");
    prune(json_object_get(schema, "properties"), selection, prefix, prune_schema);
}

/* Puts a copy of what each reference names in its place. */
static bool flatten(json_t *schema, const json_t *all)
{
    const char *reference = json_string_value(json_object_get(schema, "$ref"));
    if (reference) {
        json_t *copy = json_deep_copy(json_object_get(all, strrchr(reference, '/') + 1));
        json_object_del(schema, "$ref");
        if (json_object_update_new(schema, copy) != 0) return false;
    }
    json_object_del(schema, "required");
    json_t *items = json_object_get(schema, "items"),
           *fields = json_object_get(schema, "properties");
    bool ok = !items || flatten(items, all);
    for (void *at = json_object_iter(fields); ok && at; at = json_object_iter_next(fields, at))
        ok = flatten(json_object_iter_value(at), all);
    return ok;
}

/* NOLINTEND(misc-no-recursion) */

json_t *engram_selection_schema(const char *name, const char *selection)
{
    json_t *all = engram_record_schemas(), *schema = engram_record_reference(name);
    bool ok = schema && flatten(schema, all);
    json_decref(all);
    if (ok) prune_schema(schema, selection, "");
    if (!ok) json_decref(schema);
    return ok ? schema : NULL;
}

void engram_select(json_t *record, const char *selection)
{
    prune_value(record, selection, "");
}
