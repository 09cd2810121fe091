#include "memory/wording.h"

#include "base/utf8.h"

#include <string.h>

/* Lead bytes: general punctuation and symbols, and from there on mostly scripts without spaces. */
enum { SYMBOLS = 0xE2, UNSPACED = 0xE3 };

static bool is_of_word(unsigned char byte)
{
    unsigned char lower = byte | 0x20;
    return (byte >= '0' && byte <= '9') || (lower >= 'a' && lower <= 'z') || byte == '_' ||
           (byte >= 0x80 && byte != SYMBOLS);
}

static bool is_continuation(unsigned char byte)
{
    return (byte & 0xC0) == 0x80;
}

static void finish(engram_word *word, const engram_buffer *spelt, engram_buffer *words)
{
    const char *text = engram_buffer_text(spelt);
    while (*text != '\0' &&
           (!is_of_word((unsigned char)*text) || is_continuation((unsigned char)*text)))
        text++;
    size_t n = 0;
    while (n < ENGRAM_MAX_WORD && is_of_word((unsigned char)text[n])) n++;
    n = engram_utf8_whole(text, n);
    memcpy(word->text, text, n);
    engram_utf8_scrub(word->text, n);
    engram_buffer_put(words, word, sizeof *word);
    *word = (engram_word){word->end, word->end};
}

/* Whether a piece goes on with the word that has been spelt so far. */
static bool goes_on(const engram_buffer *spelt, const engram_buffer *piece)
{
    if (spelt->size == 0 || piece->size == 0) return true;
    unsigned char last = ((const unsigned char *)spelt->data)[spelt->size - 1];
    unsigned char next = *(const unsigned char *)piece->data;
    return is_continuation(next) || (is_of_word(last) && is_of_word(next) && next < UNSPACED);
}

engram_status engram_words_of(const engram_model *model, engram_run tokens, engram_buffer *words,
                              engram_error *err)
{
    engram_buffer spelt = {0}, piece = {0};
    engram_word word = {0};
    for (; word.end < tokens.n_tokens; word.end++) {
        engram_buffer_truncate(&piece, 0);
        engram_model_spell(model, tokens.tokens[word.end], &piece);
        if (!goes_on(&spelt, &piece)) {
            finish(&word, &spelt, words);
            engram_buffer_truncate(&spelt, 0);
        }
        engram_buffer_put(&spelt, piece.data, piece.size);
    }
    if (word.end > word.first) finish(&word, &spelt, words);
    words->failed |= spelt.failed || piece.failed;
    engram_buffer_free(&spelt);
    engram_buffer_free(&piece);
    return engram_buffer_status(words, err);
}
