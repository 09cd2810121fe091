/* Passages tile any text, and know their lines. */
#include "fuzz.h"

#include "base/buffer.h"
#include "base/utf8.h"
#include "text/passage.h"
#include "text/space.h"

/* Bytes 0xF8 to 0xFF repeat the byte before them, so that short inputs reach long texts. */
static engram_buffer expand(const uint8_t *data, size_t size)
{
    engram_buffer text = {0};
    for (size_t i = 0; i < size && text.size < 20000; i++) {
        size_t n = i > 0 && data[i] >= 0xF8 ? (size_t)11 << (data[i] - 0xF8) : 1;
        void *added = engram_buffer_extend(&text, n);
        REQUIRE(added);
        memset(added, n > 1 ? data[i - 1] : data[i], n);
    }
    engram_utf8_scrub(text.data, text.size);
    return text;
}

static size_t white_space_around(const engram_buffer *text, size_t at)
{
    const char *bytes = text->data;
    return at - engram_space_trim(bytes, at) + engram_space_span(bytes + at, text->size - at);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    engram_buffer text = expand(data, size);
    engram_splitter splitter = engram_splitter_start(text.data, text.size);
    size_t at = 0;
    uint64_t line = 1;
    for (engram_passage p; engram_splitter_next(&splitter, &p); at += p.size) {
        REQUIRE(p.text == (const char *)text.data + at);
        REQUIRE(p.size > 0 && p.size <= ENGRAM_PASSAGE_MAX_BYTES);
        REQUIRE(engram_utf8_span(p.text, p.size) == p.size);

        size_t end = engram_space_trim(p.text, p.size);
        REQUIRE(p.first_line >= line && p.first_line <= p.last_line);
        REQUIRE(p.last_line == line + engram_count_line_feeds(p.text, end));
        REQUIRE(end > 0 || p.size == text.size ||
                white_space_around(&text, at) > ENGRAM_PASSAGE_MAX_BYTES / 3);
        line += engram_count_line_feeds(p.text, p.size);
    }
    REQUIRE(at == text.size);
    engram_buffer_free(&text);
    return 0;
}
