/* The model's part in a search. */
#ifndef ENGRAM_MEMORY_ATTEND_H
#define ENGRAM_MEMORY_ATTEND_H

#include "memory/handle.h"

/* Has the model read the query, and fills in its retrieval heads' queries. Leaves them with no
 * tokens if the store has no search keys from this model, which is an error only if `required`. */
engram_status engram_attend_prepare(engram *memory, const char *query, bool required,
                                    engram_queries *queries, engram_error *err);

/* Stocks the shelf, inside the search's transaction, and scores the passages that have keys.
 * *scores is NULL if none has, and is otherwise to be released with free(). */
engram_status engram_attend_score(engram *memory, const engram_scope *scope,
                                  const engram_queries *queries, float **scores, engram_error *err);

/* Makes the passages whose keys proved damaged unread again, outside any transaction. */
void engram_attend_tidy(engram *memory);

#endif
