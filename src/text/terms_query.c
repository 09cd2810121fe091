#include "text/terms.h"

#include "text/decode.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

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

bool engram_is_stop_word(const char *word)
{
    return bsearch(word, stop_words, ENGRAM_COUNT(stop_words), sizeof *stop_words, compare_words);
}

/* As "thé" is not, though it folds to a stop word. */
static bool is_ascii(const char *text, size_t n)
{
    for (size_t i = 0; i < n && text[i] != '\0'; i++)
        if (text[i] & 0x80) return false;
    return true;
}

typedef struct {
    const char *text;
    engram_buffer *out;
    json_t *seen; /* as a hash set */
    bool with_stop_words;
} gathering;

static void gather(const char *term, size_t size, size_t offset, void *user)
{
    const gathering *g = user;
    size_t start = g->out->size;
    engram_buffer_put(g->out, term, size);
    if (g->out->failed) return;
    const char *word = (const char *)g->out->data + start;
    if (json_object_get(g->seen, word) ||
        (!g->with_stop_words && engram_is_stop_word(word) && is_ascii(g->text + offset, size))) {
        engram_buffer_truncate(g->out, start);
        return;
    }
    g->out->failed |= json_object_set_new_nocheck(g->seen, word, json_null()) != 0;
    engram_buffer_put(g->out, "", 1);
}

static size_t put_terms(const char *text, bool with_stop_words, engram_buffer *out)
{
    gathering g = {text, out, json_object(), with_stop_words};
    if (!engram_terms_each(text, strlen(text), gather, &g)) out->failed = true;
    size_t n_terms = json_object_size(g.seen);
    json_decref(g.seen);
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
