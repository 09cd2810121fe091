#include "memory/wording.h"

#include "base/number.h"
#include "base/utf8.h"
#include "text/fold.h"

#include <string.h>

/* Lead bytes: Latin-1's punctuation, general punctuation and symbols, and from there on mostly
 * scripts without spaces. A token may end inside a character, so bytes have to tell. */
enum { LATIN_SIGNS = 0xC2, SYMBOLS = 0xE2, UNSPACED = 0xE3 };

static bool may_start_word(unsigned char byte)
{
    unsigned char lower = byte | 0x20;
    return (byte >= '0' && byte <= '9') || (lower >= 'a' && lower <= 'z') || byte == '_' ||
           (byte >= 0x80 && byte != LATIN_SIGNS && byte != SYMBOLS);
}

static bool is_continuation(unsigned char byte)
{
    return (byte & 0xC0) == 0x80;
}

/* Past the characters that are breaks between words, or past those that are not. */
static const char *skip(const char *at, const char *end, bool breaks)
{
    while (at < end) {
        engram_char c = engram_char_at(at, end);
        if ((c.kind == ENGRAM_CHAR_BREAK) != breaks) break;
        at = c.next;
    }
    return at;
}

static void finish(engram_word *word, const engram_buffer *spelt, engram_buffer *words)
{
    const char *end = engram_buffer_text(spelt) + spelt->size;
    const char *text = skip(engram_buffer_text(spelt), end, true);
    size_t n = engram_min((size_t)(skip(text, end, false) - text), ENGRAM_MAX_WORD);
    memcpy(word->text, text, engram_utf8_whole(text, n));
    engram_buffer_put(words, word, sizeof *word);
    *word = (engram_word){word->end, word->end};
}

/* Whether a piece goes on with the word that has been spelt so far. */
static bool goes_on(const engram_buffer *spelt, const engram_buffer *piece)
{
    if (spelt->size == 0 || piece->size == 0) return true;
    const char *start = spelt->data, *end = start + spelt->size, *last = end - 1;
    while (last > start && is_continuation((unsigned char)*last)) last--;
    bool in_word = engram_char_at(last, end).kind != ENGRAM_CHAR_BREAK;
    unsigned char next = *(const unsigned char *)piece->data;
    return is_continuation(next) || (in_word && may_start_word(next) && next < UNSPACED);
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
