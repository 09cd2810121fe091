/* The terms under which a text is indexed, and by which a query looks for it.
 *
 * A term is a folded word (text/fold.h). A snake_case or camelCase name yields its parts, and
 * itself with those joined. Where a script has no spaces, each two neighbouring characters are a
 * term, as is each one that can be a word. A term's only ASCII is lower-case letters and digits, so
 * none needs escaping. Stemming is left to the index. */
#ifndef ENGRAM_TEXT_TERMS_H
#define ENGRAM_TEXT_TERMS_H

#include "base/buffer.h"

/* Borrows a term, which has no NUL, and is told where in the text it starts. */
typedef void engram_term_fn(const char *term, size_t size, size_t offset, void *user);

/* Returns false if out of memory. */
bool engram_terms_each(const char *text, size_t n, engram_term_fn *visit, void *user);

/* Appends all of a text's terms, each followed by a space. */
void engram_terms_of_text(const char *text, size_t n, engram_buffer *out);

/* Changes whenever those terms might, even with the Unicode tables. The string is static. */
const char *engram_terms_version(void);

/* Whether a term is one of the commonest English words. */
bool engram_is_stop_word(const char *word);

/* Appends the query's distinct terms, in order, each followed by a NUL; *n_terms counts them.
 * English stop words are left out unless there is nothing else. A query that is not UTF-8 is
 * ENGRAM_ERR_INVALID. */
engram_status engram_terms_of_query(const char *query, engram_buffer *out, size_t *n_terms,
                                    engram_error *err);

#endif
