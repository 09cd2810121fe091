/* A lock, and a way to wait for what it guards to change. */
#ifndef ENGRAM_BASE_MONITOR_H
#define ENGRAM_BASE_MONITOR_H

#include "base/clock.h"

#include <pthread.h>

typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
} engram_monitor;

static inline void engram_monitor_init(engram_monitor *m)
{
    pthread_mutex_init(&m->lock, NULL);
    pthread_cond_init(&m->changed, NULL);
}

static inline void engram_monitor_free(engram_monitor *m)
{
    pthread_cond_destroy(&m->changed);
    pthread_mutex_destroy(&m->lock);
}

static inline void engram_monitor_enter(engram_monitor *m)
{
    pthread_mutex_lock(&m->lock);
}

static inline void engram_monitor_leave(engram_monitor *m)
{
    pthread_mutex_unlock(&m->lock);
}

static inline void engram_monitor_announce(engram_monitor *m)
{
    pthread_cond_broadcast(&m->changed);
}

static inline void engram_wait_on(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t most_ms)
{
    int64_t us = engram_epoch_us() + most_ms * 1000;
    struct timespec until = {(time_t)(us / 1000000), (long)(us % 1000000) * 1000};
    /* NOLINTNEXTLINE(bugprone-spuriously-wake-up-functions,cert-con36-c,cert-con54-cpp) */
    pthread_cond_timedwait(condition, lock, &until);
}

/* Call it inside. It may return sooner, and with nothing changed. */
static inline void engram_monitor_wait(engram_monitor *m, int64_t most_ms)
{
    engram_wait_on(&m->changed, &m->lock, most_ms);
}

#endif
