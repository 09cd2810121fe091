/* The words of a query, for a word index. */
#ifndef ENGRAM_TEXT_TERMS_H
#define ENGRAM_TEXT_TERMS_H

#include "base/buffer.h"

/* Appends the query's distinct words, in order and in lower case, each followed by a NUL; *n_terms
 * counts them. English stop words are left out unless there is nothing else.
 *
 * Words are split as by SQLite's unicode61 tokenizer. Their only ASCII characters are letters and
 * digits, so none needs escaping between quotes. A query that is not UTF-8 is ENGRAM_ERR_INVALID.
 */
engram_status engram_terms_of_query(const char *query, engram_buffer *out, size_t *n_terms,
                                    engram_error *err);

#endif
