#include "text/normal.h"

#include <string.h>
#include <utf8proc.h>

enum {
    FIRST_MARK = 0x300, /* NFC changes nothing below this */
    /* Sorting marks takes quadratic time, so longer runs are composed in parts. Unicode's
     * stream-safe format holds that no language needs more than 30. */
    MAX_CLUSTER = 32,
    MAX_DECOMPOSITION = 4 /* code points from one */
};

void engram_unify_line_ends(engram_buffer *text, size_t from, bool *after_cr)
{
    if (from == text->size) return;
    char *bytes = text->data;
    if (!*after_cr && !memchr(bytes + from, '\r', text->size - from)) return;

    size_t kept = from;
    for (size_t at = from; at < text->size; at++) {
        bool ends_crlf = *after_cr && bytes[at] == '\n';
        *after_cr = bytes[at] == '\r';
        if (*after_cr) bytes[at] = '\n';
        if (!ends_crlf) bytes[kept++] = bytes[at];
    }
    engram_buffer_truncate(text, kept);
}

/* A character and those that may combine with it. NFC never reaches from one to the next. */
typedef struct {
    size_t size;
    bool stable; /* known to be in NFC */
} cluster;

static bool combines_backward(utf8proc_int32_t code)
{
    if (code < FIRST_MARK) return false;
    const utf8proc_property_t *is = utf8proc_get_property(code);
    return is->category == UTF8PROC_CATEGORY_MN || is->category == UTF8PROC_CATEGORY_MC ||
           is->boundclass == UTF8PROC_BOUNDCLASS_V || is->boundclass == UTF8PROC_BOUNDCLASS_T;
}

static bool stable_alone(utf8proc_int32_t code)
{
    if (code < FIRST_MARK) return true;
    const utf8proc_property_t *is = utf8proc_get_property(code);
    bool decomposes = is->decomp_seqindex != UINT16_MAX;
    bool for_compatibility_only = is->decomp_type != 0;
    return !decomposes || for_compatibility_only;
}

static cluster first_cluster(const uint8_t *text, size_t n)
{
    utf8proc_int32_t code = 0;
    cluster found = {.size = (size_t)utf8proc_iterate(text, (utf8proc_ssize_t)n, &code)};
    found.stable = stable_alone(code);
    for (size_t count = 1; count < MAX_CLUSTER && found.size < n; count++) {
        utf8proc_ssize_t length =
            utf8proc_iterate(text + found.size, (utf8proc_ssize_t)(n - found.size), &code);
        if (!combines_backward(code)) break;
        found = (cluster){.size = found.size + (size_t)length};
    }
    return found;
}

/* The length of the clusters that need no work, short of the final one. */
static size_t stable_span(const uint8_t *text, size_t n)
{
    size_t at = 0;
    while (at < n) {
        while (at + 1 < n && (text[at] | text[at + 1]) < 0x80) at++;
        cluster next = first_cluster(text + at, n - at);
        if (!next.stable || at + next.size == n) break;
        at += next.size;
    }
    return at;
}

static void put_composed(engram_buffer *out, const uint8_t *text, size_t n)
{
    const utf8proc_option_t nfc = UTF8PROC_STABLE | UTF8PROC_COMPOSE;
    utf8proc_int32_t codes[MAX_CLUSTER * MAX_DECOMPOSITION + 1]; /* reencoding adds a NUL */
    const utf8proc_ssize_t room = ENGRAM_COUNT(codes) - 1;

    utf8proc_ssize_t n_codes = utf8proc_decompose(text, (utf8proc_ssize_t)n, codes, room, nfc);
    if (n_codes < 0 || n_codes > room)
        engram_buffer_put(out, text, n);
    else
        engram_buffer_put(out, codes, (size_t)utf8proc_reencode(codes, n_codes, nfc));
}

/* Appends the text in NFC, and returns how many bytes at the end were left as they are. */
static size_t put_clusters(engram_buffer *out, const uint8_t *text, size_t n, bool last)
{
    for (size_t at = 0; at < n;) {
        size_t n_stable = stable_span(text + at, n - at);
        engram_buffer_put(out, text + at, n_stable);
        at += n_stable;

        size_t size = first_cluster(text + at, n - at).size;
        if (at + size == n && !last) {
            engram_buffer_put(out, text + at, size);
            return size;
        }
        put_composed(out, text + at, size);
        at += size;
    }
    return 0;
}

size_t engram_compose(engram_buffer *text, size_t from, bool last)
{
    if (text->failed || from == text->size) return from;
    const uint8_t *bytes = text->data;
    from += stable_span(bytes + from, text->size - from);

    /* NFC can lengthen a text, so what is left is moved aside and appended again. */
    engram_buffer rest = {0};
    engram_buffer_put(&rest, bytes + from, text->size - from);
    engram_buffer_truncate(text, from);
    size_t n_waiting = put_clusters(text, rest.data, rest.size, last);
    text->failed |= rest.failed;
    engram_buffer_free(&rest);
    return text->failed ? from : text->size - n_waiting;
}
