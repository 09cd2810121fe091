/* Ranking by words: BM25 over the word index. */
#ifndef ENGRAM_RECALL_WORDS_H
#define ENGRAM_RECALL_WORDS_H

#include "recall/scored.h"

/* Appends an engram_scored for each passage of the scope that has any of the query's words, in
 * order of passage. *ceiling is the score that endless repeats of them all would approach. */
engram_status engram_score_words(engram_store *store, const engram_scope *scope, const char *query,
                                 engram_buffer *scored, float *ceiling, engram_error *err);

#endif
