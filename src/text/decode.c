#include "text/decode.h"

#include "base/utf8.h"
#include "text/decoder.h"
#include "text/normal.h"

engram_status engram_text_decode(const void *bytes, size_t n, engram_buffer *out, engram_error *err)
{
    size_t start = out->size;
    engram_decoder decoder = engram_decoder_of_bytes(bytes, n);
    engram_status st = engram_decoder_drain(&decoder, start, UINT64_MAX, out, err);
    engram_decoder_free(&decoder);
    if (st != ENGRAM_OK) engram_buffer_truncate(out, start);
    return st;
}

engram_status engram_text_normalise(const char *text, size_t n, engram_buffer *out,
                                    engram_error *err)
{
    size_t n_valid = engram_utf8_span(text, n);
    if (n_valid < n)
        return engram_fail(err, ENGRAM_ERR_INVALID, "not valid UTF-8 at byte %zu", n_valid + 1);
    if (n > 0 && memchr(text, '\0', n))
        return engram_fail(err, ENGRAM_ERR_INVALID, "contains a NUL character");

    size_t start = out->size, composed = start;
    bool after_cr = false;
    while (n > 0 && !out->failed) {
        size_t step = n > ENGRAM_DECODER_BLOCK ? engram_utf8_whole(text, ENGRAM_DECODER_BLOCK) : n;
        size_t from = out->size;
        engram_buffer_put(out, text, step);
        text += step;
        n -= step;
        engram_unify_line_ends(out, from, &after_cr);
        composed = engram_compose(out, composed, n == 0);
    }
    if (out->failed) engram_buffer_truncate(out, start);
    return engram_buffer_status(out, err);
}
