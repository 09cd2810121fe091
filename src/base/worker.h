/* Threads that work beside the one that the user's signals are meant for. */
#ifndef ENGRAM_BASE_WORKER_H
#define ENGRAM_BASE_WORKER_H

#include "base/error.h"

#include <pthread.h>

/* Starts a thread that takes no signals. */
engram_status engram_worker_start(pthread_t *thread, void *(*run)(void *), void *user,
                                  engram_error *err);

/* Has the calling thread, and those that it starts, give way to others, for good. */
void engram_worker_give_way(void);

#endif
