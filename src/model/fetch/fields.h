/* Reading settings from the JSON files of Transformers, which writes null for one that is not set.
 */
#ifndef ENGRAM_MODEL_FETCH_FIELDS_H
#define ENGRAM_MODEL_FETCH_FIELDS_H

#include "base/error.h"

#include <jansson.h>

/* NULL if the setting is not set. */
const json_t *engram_setting(const json_t *object, const char *key);

/* "?" if the setting is not text. */
const char *engram_setting_text(const json_t *object, const char *key, const char *otherwise);

bool engram_setting_is(const json_t *object, const char *key, const char *text);

/* The first of n keys that is set to anything but false, or NULL. */
const char *engram_setting_find(const json_t *object, const char *const *keys, size_t n);

/* Reads the numbers of an object. Failure sticks: read several, then ask for the status. */
typedef struct {
    const json_t *object;
    const char *bad; /* the first key that was missing or out of range */
} engram_fields;

enum { ENGRAM_REQUIRED = 0 /* in place of a default */ };

/* Both yield 1 on failure, which is safe to divide by. */
uint32_t engram_fields_count(engram_fields *f, const char *key, uint32_t otherwise, uint32_t max);
float engram_fields_positive(engram_fields *f, const char *key, float otherwise);

engram_status engram_fields_status(const engram_fields *f, const char *file, engram_error *err);

#endif
