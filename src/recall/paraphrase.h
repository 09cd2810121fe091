/* Whether two questions are one. Words decide: a model's vectors of "the office's password" and
 * "the home's password" lie closer than those of most paraphrases. */
#ifndef ENGRAM_RECALL_PARAPHRASE_H
#define ENGRAM_RECALL_PARAPHRASE_H

#include "store/search.h"
#include "text/gist.h"

#include <jansson.h>

typedef struct {
    json_t *stems;       /* as a hash table, from each stem to a term that has it */
    engram_buffer order; /* an engram_digest for each of its words, stop words too */
    engram_wants wants;
} engram_phrasing;

/* Free the phrasing, even on failure. */
engram_status engram_phrasing_init(engram_phrasing *phrasing, engram_store *store,
                                   const char *question, engram_error *err);
void engram_phrasing_free(engram_phrasing *phrasing);

/* Whether they have most of their stems in common, do not differ in a number or by two words that
 * have changed places, and can want the same kind of answer. */
bool engram_phrasings_agree(const engram_phrasing *a, const engram_phrasing *b);

/* Appends the terms that `a` has and `b` lacks, each with its NUL, unless `terms` is NULL, and
 * returns their number. */
size_t engram_phrasing_surplus(const engram_phrasing *a, const engram_phrasing *b,
                               engram_buffer *terms);

#endif
