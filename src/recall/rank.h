/* From signals to a ranking. */
#ifndef ENGRAM_RECALL_RANK_H
#define ENGRAM_RECALL_RANK_H

#include "recall/shelf.h"
#include "recall/words.h"

/* At least one of `words` and `attention` is there. */
typedef struct {
    const engram_buffer *words; /* from engram_score_words() */
    const float *attention;     /* from engram_key_index_attend(), for the shelf's index */
    const engram_shelf *shelf;  /* needed with attention */
} engram_signals;

/* Appends an engram_scored for each of the best k passages, best first. Two signals are fused by
 * adding their standard scores over the scope. */
engram_status engram_rank_passages(const engram_signals *signals, size_t k, engram_buffer *best,
                                   engram_confidence *confidence, engram_error *err);

#endif
