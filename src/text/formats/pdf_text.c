#include "text/formats/pdf_text.h"

#include "base/utf8.h"
#include "text/space.h"

#include <utf8proc.h>

/* Moves *at past a character, or past a byte that is none. */
static int32_t next_character(const char *text, size_t n, size_t *at)
{
    utf8proc_int32_t c = 0;
    utf8proc_ssize_t size =
        utf8proc_iterate((const uint8_t *)text + *at, (utf8proc_ssize_t)(n - *at), &c);
    *at += size > 0 ? (size_t)size : 1;
    return size > 0 ? c : 0;
}

static bool is_lower(int32_t c)
{
    return utf8proc_category(c) == UTF8PROC_CATEGORY_LL;
}

/* A hyphen at a line's end breaks a word only between lower-case letters: 10-20 is not 1020. */
static void put_rejoined(const char *text, size_t n, engram_buffer *out)
{
    size_t from = 0;
    for (size_t at = 0, before = 0; at < n;) {
        size_t hyphen = at;
        int32_t c = next_character(text, n, &at);
        bool ends_line = (c == '-' || c == 0xAD || c == 0x2010) && at + 1 < n && text[at] == '\n';
        if (ends_line && is_lower(next_character(text, n, &before)) &&
            is_lower(next_character(text, n, &(size_t){at + 1}))) {
            engram_buffer_put(out, text + from, hyphen - from);
            from = at + 1;
        }
        before = hyphen;
    }
    engram_buffer_put(out, text + from, n - from);
}

size_t engram_pdf_text_join(engram_buffer *output, engram_buffer *out, size_t *n_blank)
{
    /* A font may map its glyphs to anything. */
    char *bytes = output->data;
    for (size_t i = 0; i < output->size; i++)
        if (bytes[i] == '\0') bytes[i] = ' ';
    engram_utf8_scrub(bytes, output->size);

    size_t n_pages = 0;
    const char *text = engram_buffer_text(output);
    for (const char *end = text + output->size; text < end; n_pages++) {
        const char *feed = memchr(text, '\f', (size_t)(end - text));
        size_t size = engram_space_trim(text, (size_t)((feed ? feed : end) - text));
        if (n_pages > 0) engram_buffer_puts(out, "\f\n");
        put_rejoined(text, size, out);
        if (size > 0) engram_buffer_puts(out, "\n");
        *n_blank += size == 0;
        text = feed ? feed + 1 : end;
    }
    return n_pages;
}

bool engram_pdf_text_runs_leftwards(const engram_buffer *text)
{
    size_t n_leftwards = 0, n_rightwards = 0;
    for (size_t at = 0; at < text->size;) {
        int way = utf8proc_get_property(next_character(text->data, text->size, &at))->bidi_class;
        n_leftwards += way == UTF8PROC_BIDI_CLASS_R || way == UTF8PROC_BIDI_CLASS_AL;
        n_rightwards += way == UTF8PROC_BIDI_CLASS_L;
    }
    return n_leftwards > n_rightwards;
}
