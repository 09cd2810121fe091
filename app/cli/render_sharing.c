#include "cli/render_sharing.h"

#include "cli/fields.h"
#include "cli/render.h"
#include "cli/render_model.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { VALUE_COLUMN = 20 };

static void print_caches(const json_t *record, const char *verb)
{
    static const char *const kinds[][2] = {{"passages_with_keys", "search keys"},
                                           {"passages_with_kv", "KV"},
                                           {"passages_with_cold_kv", "cold KV"}};
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        if (count_of(record, kinds[i][0]) == 0) continue;
        printf("%s the %s of ", verb, kinds[i][1]);
        print_count(count_of(record, kinds[i][0]), "passage");
        puts(".");
    }
}

void engram_render_export(const json_t *record)
{
    fputs("Exported ", stdout);
    print_count(count_of(record, "exported"), "document");
    puts(".");
    print_caches(record, "Included");
}

void engram_render_import(const json_t *record)
{
    engram_render_add(record);
    print_caches(record, "Took");
}

void engram_render_copy(const json_t *record)
{
    fputs("Copied ", stdout);
    print_count(count_of(record, "copied"), "document");
    puts(".");
    print_caches(record, "Included");
}

static void print_value(const json_t *value)
{
    int flags = JSON_ENCODE_ANY | JSON_REAL_PRECISION(6);
    char *spelt = json_is_string(value) ? NULL : json_dumps(value, (size_t)flags);
    if (json_is_boolean(value))
        fputs(json_is_true(value) ? "yes" : "no", stdout);
    else
        engram_print_line(stdout, json_is_string(value) ? json_string_value(value)
                                  : spelt               ? spelt
                                                        : "");
    free(spelt);
}

/* "kv_heads" is labelled "KV heads". The keys are Engram's own, and never a file's. */
static void print_label(const char *key, size_t n)
{
    const char *kv = strstr(key, "kv");
    for (const char *at = key; at < key + n; at++) {
        bool capital = at == key || (kv && (at == kv || at == kv + 1));
        putchar(*at == '_' ? ' ' : capital ? toupper((unsigned char)*at) : *at);
    }
    printf("%*s", n < VALUE_COLUMN ? VALUE_COLUMN - (int)n : 1, "");
}

static void print_fact(const json_t *record, const char *key)
{
    const json_t *value = json_object_get(record, key);
    const char *bytes = strstr(key, "bytes");
    if (json_is_string(value) && json_string_length(value) == 0) return;
    if (bytes && bytes[strlen("bytes")] == '\0') {
        print_label(bytes == key ? "size" : key, bytes == key ? 4 : (size_t)(bytes - key) - 1);
        print_size(record, key);
    } else {
        print_label(key, strlen(key));
        print_value(value);
    }
    putchar('\n');
}

void engram_render_inspect(const json_t *record)
{
    if (!json_object_get(record, "format")) {
        engram_render_model(record);
        return;
    }
    json_t *facts = json_deep_copy(record); /* Jansson cannot iterate over a const object */
    for (void *at = json_object_iter(facts); at; at = json_object_iter_next(facts, at))
        print_fact(facts, json_object_iter_key(at));
    json_decref(facts);
}
