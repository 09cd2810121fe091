/* Keeping the word index in step with the passages. Private to store/. */
#ifndef ENGRAM_STORE_WORDS_H
#define ENGRAM_STORE_WORDS_H

#include "store/store.h"

#define ENGRAM_WORDS_TABLE "terms USING fts5(words, content = '', tokenize = 'porter ascii')"

/* Lends SQL the store's lexicon. */
engram_status engram_words_attach(engram_store *store, engram_error *err);

/* Whether the store's lexicon made the index. */
engram_status engram_words_are_current(engram_store *store, bool *out, engram_error *err);

/* Makes an index in memory, to be searched in place of the stored one. No text can then change. */
engram_status engram_words_set_aside(engram_store *store, engram_error *err);

/* Makes the stored index anew unless it is current. Do so in any transaction that makes either call
 * below: another version of Engram may have made the index since this one opened the store. */
engram_status engram_words_renew(engram_store *store, engram_error *err);

engram_status engram_words_add(engram_store *store, int64_t passage, const char *title,
                               const char *text, size_t size, engram_error *err);

/* Call it while the document's passages are still there. */
engram_status engram_words_remove(engram_store *store, int64_t document, engram_error *err);

#endif
