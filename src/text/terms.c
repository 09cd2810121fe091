#include "text/terms.h"

#include "text/decode.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

/* Sorted, for bsearch(). "may" and "will" are missing because they are names too. */
static const char *const stop_words[] = {
    "a",      "about", "am",    "an",    "and",   "are",   "as",   "at",   "be",   "been", "being",
    "by",     "can",   "could", "did",   "do",    "does",  "for",  "from", "had",  "has",  "have",
    "how",    "in",    "into",  "is",    "it",    "its",   "of",   "on",   "or",   "s",    "shall",
    "should", "that",  "the",   "these", "this",  "those", "to",   "was",  "were", "what", "when",
    "where",  "which", "who",   "whom",  "whose", "why",   "with", "would"};

static int compare_words(const void *word, const void *entry)
{
    return strcmp(word, *(const char *const *)entry);
}

static bool is_stop_word(const char *word)
{
    return bsearch(word, stop_words, ENGRAM_COUNT(stop_words), sizeof *stop_words, compare_words);
}

static bool belongs_to_word(utf8proc_int32_t code, bool in_word)
{
    const char *category = utf8proc_category_string(code);
    return category[0] == 'L' || category[0] == 'N' || strcmp(category, "Co") == 0 ||
           (category[0] == 'M' && in_word);
}

/* Puts the next word of *text, in lower case, in place of what `word` held. False at the end. */
static bool next_word(const char **text, engram_buffer *word)
{
    engram_buffer_truncate(word, 0);
    while (**text) {
        utf8proc_int32_t code = 0;
        utf8proc_uint8_t bytes[4];
        *text += utf8proc_iterate((const utf8proc_uint8_t *)*text, -1, &code);
        if (belongs_to_word(code, word->size > 0))
            engram_buffer_put(word, bytes,
                              (size_t)utf8proc_encode_char(utf8proc_tolower(code), bytes));
        else if (word->size > 0)
            break;
    }
    return word->size > 0;
}

static size_t put_terms(const char *text, bool with_stop_words, engram_buffer *out)
{
    json_t *seen = json_object(); /* as a hash set */
    engram_buffer word = {0};
    while (next_word(&text, &word)) {
        if (json_object_get(seen, word.data)) continue;
        if (!with_stop_words && is_stop_word(word.data)) continue;
        out->failed |= json_object_set_new_nocheck(seen, word.data, json_null()) != 0;
        engram_buffer_put(out, word.data, word.size + 1);
    }
    size_t n_terms = json_object_size(seen);
    out->failed |= word.failed;
    engram_buffer_free(&word);
    json_decref(seen);
    return n_terms;
}

engram_status engram_terms_of_query(const char *query, engram_buffer *out, size_t *n_terms,
                                    engram_error *err)
{
    engram_buffer text = {0};
    *n_terms = 0;
    engram_status st = engram_text_normalise(query, strlen(query), &text, err);
    if (st == ENGRAM_OK) {
        *n_terms = put_terms(engram_buffer_text(&text), false, out);
        if (*n_terms == 0) *n_terms = put_terms(engram_buffer_text(&text), true, out);
        st = engram_buffer_status(out, err);
    }
    engram_buffer_free(&text);
    return st;
}
