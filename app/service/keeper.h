/* A server's background work: it fetches the model, has it read what is unread whenever no question
 * needs it, and frees it when it is idle. Safe in any thread. */
#ifndef ENGRAM_SERVICE_KEEPER_H
#define ENGRAM_SERVICE_KEEPER_H

#include "service/pool.h"

typedef struct {
    bool reads;
    double idle_ms;             /* after which the model is freed; may be infinite */
    const char *lock_path;      /* held while reading, so that two servers do not read the same */
    const engram_observer *log; /* hears of progress and of failures */
} engram_keeper_options;

typedef struct engram_keeper engram_keeper;

/* Borrows the pool, and what the options point to. Stop *out, even on failure. */
engram_status engram_keeper_start(engram_handle_pool *pool, const engram_keeper_options *options,
                                  engram_keeper **out, engram_error *err);

/* Loses only the batch in hand. Accepts NULL. */
void engram_keeper_stop(engram_keeper *keeper);

typedef enum {
    ENGRAM_CHORE_READ = 1,  /* something has been stored */
    ENGRAM_CHORE_FETCH = 2, /* a search had to do without the model */
    ENGRAM_CHORE_FREE = 4   /* the model has been used, and may come to be idle */
} engram_chore;

void engram_keeper_note(engram_keeper *keeper, unsigned chores);

/* The "server" of records.json's Stats; NULL if out of memory. */
json_t *engram_keeper_describe(engram_keeper *keeper);

#endif
