/* The history of searches, as users have judged it. */
#ifndef ENGRAM_STORE_VERDICTS_H
#define ENGRAM_STORE_VERDICTS_H

#include "store/store.h"

/* Replaces any earlier verdict on that document for that very question. */
engram_status engram_store_put_verdict(engram_store *store, int64_t document, const char *question,
                                       engram_verdict verdict, engram_error *err);

/* Borrows the question. */
typedef engram_status engram_verdict_fn(int64_t document, const char *question, bool is_right,
                                        void *user, engram_error *err);

/* Visits them all, oldest first. */
engram_status engram_store_each_verdict(engram_store *store, engram_verdict_fn *visit, void *user,
                                        engram_error *err);

#endif
