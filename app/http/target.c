#include "http/target.h"

#include "base/buffer.h"
#include "base/utf8.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

bool engram_target_fits(const char *target, const char *pattern)
{
    while (*pattern != '\0') {
        size_t n = *pattern == '{' ? strcspn(target, "/?") : *pattern == *target;
        if (n == 0) return false;
        target += n;
        pattern += *pattern == '{' ? strcspn(pattern, "/") : 1;
    }
    return *target == '\0' || *target == '?';
}

static engram_status decode(const char *text, size_t n, char plus, engram_buffer *out,
                            engram_error *err)
{
    for (size_t i = 0; i < n; i++) {
        char c = text[i];
        if (c == '+') c = plus;
        if (c == '%' && n - i > 2 && isxdigit((unsigned char)text[i + 1]) &&
            isxdigit((unsigned char)text[i + 2])) {
            c = (char)strtol((char[]){text[i + 1], text[i + 2], '\0'}, NULL, 16);
            i += 2;
        }
        engram_buffer_put(out, &c, 1);
    }
    if (out->failed) return engram_fail_nomem(err);
    const char *decoded = engram_buffer_text(out);
    if (strlen(decoded) == out->size && engram_utf8_valid(decoded)) return ENGRAM_OK;
    return engram_fail(err, ENGRAM_ERR_INVALID, "a URL must spell UTF-8, without NUL");
}

static engram_status take(const char *name, size_t n_name, const char *value, size_t n_value,
                          char plus, json_t *fields, engram_error *err)
{
    engram_buffer key = {0}, text = {0};
    engram_status st = decode(name, n_name, plus, &key, err);
    if (st == ENGRAM_OK) st = decode(value, n_value, plus, &text, err);
    const char *field = engram_buffer_text(&key);
    if (st == ENGRAM_OK && json_object_get(fields, field))
        st = engram_fail(err, ENGRAM_ERR_INVALID, "\"%.100s\" is given twice", field);
    if (st == ENGRAM_OK &&
        json_object_set_new(fields, field, json_string(engram_buffer_text(&text))) != 0)
        st = engram_fail_nomem(err);
    engram_buffer_free(&key);
    engram_buffer_free(&text);
    return st;
}

engram_status engram_target_take_path(const char *target, const char *pattern, json_t *fields,
                                      engram_error *err)
{
    engram_status st = ENGRAM_OK;
    while (st == ENGRAM_OK && *pattern == '/') {
        size_t n_name = strcspn(++pattern, "/"), n = strcspn(++target, "/?");
        if (*pattern == '{') st = take(pattern + 1, n_name - 2, target, n, '+', fields, err);
        pattern += n_name;
        target += n;
    }
    return st;
}

engram_status engram_target_take_query(const char *target, json_t *fields, engram_error *err)
{
    engram_status st = ENGRAM_OK;
    for (const char *pair = target + strcspn(target, "?"); st == ENGRAM_OK && *pair != '\0';) {
        size_t n = strcspn(++pair, "&"), n_name = strcspn(pair, "=&");
        size_t start = n_name + (n_name < n);
        if (n > 0) st = take(pair, n_name, pair + start, n - start, ' ', fields, err);
        pair += n;
    }
    return st;
}
