#include "model/fetch/fields.h"

#include <float.h>
#include <string.h>

const json_t *engram_setting(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_null(value) ? NULL : value;
}

const char *engram_setting_text(const json_t *object, const char *key, const char *otherwise)
{
    const json_t *value = engram_setting(object, key);
    if (!value) return otherwise;
    return json_is_string(value) ? json_string_value(value) : "?";
}

bool engram_setting_is(const json_t *object, const char *key, const char *text)
{
    const char *value = json_string_value(json_object_get(object, key));
    return value && strcmp(value, text) == 0;
}

const char *engram_setting_find(const json_t *object, const char *const *keys, size_t n)
{
    for (size_t i = 0; i < n; i++) {
        const json_t *value = engram_setting(object, keys[i]);
        if (value && !json_is_false(value)) return keys[i];
    }
    return NULL;
}

uint32_t engram_fields_count(engram_fields *f, const char *key, uint32_t otherwise, uint32_t max)
{
    const json_t *value = engram_setting(f->object, key);
    json_int_t n = value ? json_integer_value(value) : otherwise;
    if (n >= 1 && n <= max) return (uint32_t)n;
    if (!f->bad) f->bad = key;
    return 1;
}

float engram_fields_positive(engram_fields *f, const char *key, float otherwise)
{
    const json_t *value = engram_setting(f->object, key);
    double x = value ? json_number_value(value) : otherwise;
    if (x >= FLT_MIN && x <= FLT_MAX) return (float)x;
    if (!f->bad) f->bad = key;
    return 1;
}

engram_status engram_fields_status(const engram_fields *f, const char *file, engram_error *err)
{
    if (!f->bad) return ENGRAM_OK;
    return engram_fail(err, ENGRAM_ERR_INVALID, "%s: %s is missing or out of range", file, f->bad);
}
