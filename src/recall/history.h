/* Stages S0 and S3: what users have said about documents as answers to this question. */
#ifndef ENGRAM_RECALL_HISTORY_H
#define ENGRAM_RECALL_HISTORY_H

#include "recall/field.h"

typedef struct {
    int64_t document;
    bool is_right;
    bool verbatim;          /* it was given for this very question, and not for a paraphrase */
    bool inferred;          /* this question has words that the other lacked */
    engram_buffer passages; /* the document's ids */
} engram_precedent;

/* Start from {0}. */
typedef struct {
    engram_buffer precedents; /* one for each document of the scope that has any */
} engram_history;

/* Of several verdicts on a document, one for this very question holds, or else the latest. */
engram_status engram_history_load(engram_history *history, engram_store *store,
                                  const engram_scope *scope, const char *question,
                                  engram_error *err);
void engram_history_free(engram_history *history);

/* The documents that were marked right, or wrong. */
size_t engram_history_count(const engram_history *history, bool is_right);

/* Whether a passage's document was marked right for a question with all of this one's words. */
bool engram_history_is_sure(const engram_history *history, int64_t passage);

/* Appends the ids of the passages of those that were marked right. */
void engram_history_nominate(const engram_history *history, engram_buffer *ids);

/* S0: lifts the best passage of each document that was marked right above all others. */
engram_status engram_history_promote(const engram_history *history, engram_field *field,
                                     engram_error *err);

/* S3: takes those that were marked wrong out of the running. */
void engram_history_exclude(const engram_history *history, engram_field *field);

#endif
