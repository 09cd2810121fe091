/* How long work talks to its caller: events out, cancellation in. A NULL observer is deaf. */
#ifndef ENGRAM_BASE_OBSERVER_H
#define ENGRAM_BASE_OBSERVER_H

#include "base/error.h"

#include <stdatomic.h>

typedef struct engram_observer {
    engram_event_fn *on_event;
    void *user;
    atomic_bool cancelled;
    const struct engram_observer *outer; /* whose cancellation counts too; may be NULL */
} engram_observer;

void engram_notify(const engram_observer *observer, engram_event_kind kind, const char *subject,
                   const char *text);

void engram_warn(const engram_observer *observer, const char *format, ...) ENGRAM_PRINTF(2, 3);

/* Report done == total exactly once, when the activity ends. `unit` is a plural: "bytes". */
void engram_progress(const engram_observer *observer, const char *activity, const char *unit,
                     uint64_t done, uint64_t total);

static inline bool engram_cancelled(const engram_observer *observer)
{
    for (; observer; observer = observer->outer)
        if (atomic_load_explicit(&observer->cancelled, memory_order_relaxed)) return true;
    return false;
}

/* ENGRAM_ERR_CANCELLED if the caller has asked to stop. */
static inline engram_status engram_poll(const engram_observer *observer, engram_error *err)
{
    if (!engram_cancelled(observer)) return ENGRAM_OK;
    return engram_fail(err, ENGRAM_ERR_CANCELLED, "interrupted");
}

#endif
