#include "net/s3_reply.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_DIGITS = 18, MAX_ASCII = 127 };

/* Within a NUL-terminated reply. `start` is NULL for what was not found. */
typedef struct {
    const char *start, *end;
} span;

static const char *find(span within, const char *tag)
{
    if (!within.start) return NULL;
    return memmem(within.start, (size_t)(within.end - within.start), tag, strlen(tag));
}

static span between(span within, const char *open, const char *close)
{
    const char *start = find(within, open);
    span rest = {start ? start + strlen(open) : NULL, within.end};
    const char *end = find(rest, close);
    return (span){end ? rest.start : NULL, end};
}

#define ELEMENT(within, name) between(within, "<" name ">", "</" name ">")

/* The character that "&...;" stands for, or 0. Servers write all but ASCII as it is. */
static char unescape(const char *reference, const char *semicolon)
{
    static const char *const names[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&apos;"};
    for (size_t i = 0; i < ENGRAM_COUNT(names); i++)
        if (strncmp(reference, names[i], strlen(names[i])) == 0) return "&<>\"'"[i];
    if (reference[1] != '#') return '\0';
    bool hex = reference[2] == 'x';
    char *rest = NULL;
    unsigned long code = strtoul(reference + 2 + hex, &rest, hex ? 16 : 10);
    return (char)(rest == semicolon && code <= MAX_ASCII ? code : 0);
}

/* Replaces the contents of `out`. A reference that is not understood stays as it is. */
static void take_text(span text, engram_buffer *out)
{
    enum { MAX_REFERENCE = 10 };
    engram_buffer_truncate(out, 0);
    for (const char *at = text.start; at && at < text.end; at++) {
        size_t left = (size_t)(text.end - at);
        const char *semicolon =
            *at == '&' ? memchr(at, ';', left < MAX_REFERENCE ? left : MAX_REFERENCE) : NULL;
        char meant = '\0';
        if (semicolon) meant = unescape(at, semicolon);
        engram_buffer_put(out, meant ? &meant : at, 1);
        if (meant) at = semicolon;
    }
}

static bool take_number(span text, uint64_t *out)
{
    size_t n = text.start ? strspn(text.start, "0123456789") : 0;
    if (n == 0 || n > MAX_DIGITS || text.start + n != text.end) return false;
    *out = strtoull(text.start, NULL, 10);
    return true;
}

static engram_status fail_malformed(engram_error *err)
{
    return engram_fail(err, ENGRAM_ERR_CORRUPT, "the reply is not an S3 listing");
}

static engram_status visit_objects(span page, engram_object_fn *visit, void *user,
                                   engram_error *err)
{
    engram_buffer key = {0};
    engram_status st = ENGRAM_OK;
    while (st == ENGRAM_OK && find(page, "<Contents>")) {
        span object = ELEMENT(page, "Contents");
        uint64_t size = 0;
        take_text(ELEMENT(object, "Key"), &key);
        st = engram_buffer_status(&key, err);
        if (st == ENGRAM_OK && (key.size == 0 || !take_number(ELEMENT(object, "Size"), &size)))
            st = fail_malformed(err);
        if (st == ENGRAM_OK) st = visit(key.data, size, user, err);
        page.start = object.end;
    }
    engram_buffer_free(&key);
    return st;
}

engram_status engram_s3_read_page(const char *xml, engram_object_fn *visit, void *user,
                                  engram_buffer *token, engram_error *err)
{
    span page = between((span){xml, strchr(xml, '\0')}, "<ListBucketResult", "</ListBucketResult>");
    bool more = find(ELEMENT(page, "IsTruncated"), "true");
    take_text(more ? ELEMENT(page, "NextContinuationToken") : (span){0}, token);
    if (token->failed) return engram_fail_nomem(err);
    if (!page.start || (more && token->size == 0)) return fail_malformed(err);
    return visit_objects(page, visit, user, err);
}

engram_s3_code engram_s3_read_error(const char *xml)
{
    engram_s3_code code = {""};
    span text = ELEMENT(((span){xml, strchr(xml, '\0')}), "Code");
    size_t n = 0;
    while (text.start && isalnum((unsigned char)text.start[n])) n++;
    if (n > 0 && n < sizeof code.text && text.start + n == text.end)
        memcpy(code.text, text.start, n);
    return code;
}
