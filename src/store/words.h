/* Keeping the word index in step with the lexicon. Private to store/. */
#ifndef ENGRAM_STORE_WORDS_H
#define ENGRAM_STORE_WORDS_H

#include "store/store.h"

/* Whether the store's lexicon made the index. */
engram_status engram_words_are_current(engram_store *store, bool *out, engram_error *err);

/* Puts every passage into an empty index, inside a transaction. */
engram_status engram_words_fill(engram_store *store, engram_error *err);

/* Makes the index anew unless it is current. Do so in any transaction that adds to it or removes
 * from it: another version of Engram may have made it since this one opened the store. */
engram_status engram_words_renew(engram_store *store, engram_error *err);

#endif
