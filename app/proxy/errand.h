/* A function that runs in a thread of its own, while its caller does something else. */
#ifndef ENGRAM_PROXY_ERRAND_H
#define ENGRAM_PROXY_ERRAND_H

#include "base/monitor.h"

#include <stdbool.h>

/* Start from {0}. */
typedef struct {
    void (*run)(void *user);
    void *user;
    pthread_t thread;
    engram_monitor monitor;
    bool is_running, is_done;
} engram_errand;

/* If no thread can be had, the function has run by the time that this returns. */
void engram_errand_start(engram_errand *errand, void (*run)(void *user), void *user);

/* Tells whether it is over, after waiting up to that long. Call it until it is. */
bool engram_errand_await(engram_errand *errand, int64_t most_ms);

#endif
