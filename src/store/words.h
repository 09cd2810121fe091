/* Keeping the word index in step with the lexicon. Private to store/. */
#ifndef ENGRAM_STORE_WORDS_H
#define ENGRAM_STORE_WORDS_H

#include "store/store.h"

/* Whether the store's lexicon made the index. */
engram_status engram_words_are_current(engram_store *store, bool *out, engram_error *err);

#define ENGRAM_TITLED_PASSAGES                                                                     \
    "SELECT p.id, title, text FROM passages p JOIN documents d ON d.id = document ORDER BY p.id"

/* Appends the stem of each word of a passage, in order, each with a NUL. */
engram_status engram_words_of_passage(engram_store *store, const char *title, const char *text,
                                      size_t size, engram_buffer *stems, engram_error *err);

/* Puts every passage into an empty index, inside a transaction. */
engram_status engram_words_fill(engram_store *store, engram_error *err);

/* Makes the index anew unless it is current. Do so in any transaction that adds to it or removes
 * from it: another version of Engram may have made it since this one opened the store. */
engram_status engram_words_renew(engram_store *store, engram_error *err);

#endif
