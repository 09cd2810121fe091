/* A record's fields, for the renderers. One that is missing is "" or 0. */
#ifndef ENGRAM_CLI_FIELDS_H
#define ENGRAM_CLI_FIELDS_H

#include "base/json.h"
#include "cli/terminal.h"

static inline const char *text_of(const json_t *object, const char *key)
{
    return engram_json_text(object, key);
}

static inline long long count_of(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

static inline double number_of(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

static inline void print_count(long long n, const char *noun)
{
    printf("%lld %s%s", n, noun, n == 1 ? "" : "s");
}

static inline void print_size(const json_t *object, const char *key)
{
    engram_label size = engram_size_label(number_of(object, key));
    fputs(size.text, stdout);
}

#endif
