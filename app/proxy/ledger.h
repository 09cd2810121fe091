/* The account of what the proxy does: each request's line, the totals, and warnings.
 * All of it is safe in any thread. */
#ifndef ENGRAM_PROXY_LEDGER_H
#define ENGRAM_PROXY_LEDGER_H

#include "memory/depot.h"
#include "proxy/counts.h"
#include "proxy/proxy.h"
#include "proxy/route.h"

#include <pthread.h>

typedef struct {
    const engram_proxy_options *options;
    pthread_mutex_t lock;
    engram_totals totals, stored; /* of this run, and as much of that as the store has been told */
    unsigned warned;              /* a bit for each topic */
    size_t n_active;              /* visits that are not finished */
    double idle_since;
} engram_ledger;

void engram_ledger_init(engram_ledger *ledger, const engram_proxy_options *options);
void engram_ledger_free(engram_ledger *ledger);

typedef enum {
    ENGRAM_ON_REACHING,
    ENGRAM_ON_SURVEY,
    ENGRAM_ON_FILES,
    ENGRAM_ON_DIALECT,
    ENGRAM_ON_SAVING,
    ENGRAM_ON_STORE,
    ENGRAM_ON_STORING,
    ENGRAM_ON_DAMAGE,
    ENGRAM_ON_RESTORING,
    ENGRAM_ON_REUSE,
    ENGRAM_ON_REWINDING
} engram_topic;

/* Says only the first warning on each topic. */
void engram_ledger_warn(engram_ledger *ledger, engram_topic topic, const char *format, ...)
    ENGRAM_PRINTF(3, 4);

/* How long there has been no visit, or -1 while there is one. */
double engram_ledger_idle_ms(engram_ledger *ledger);

/* Moves the totals that have not yet been taken into *out, and tells whether there are any. */
bool engram_ledger_take(engram_ledger *ledger, engram_totals *out);

/* Appends the totals in Prometheus's text format. */
void engram_ledger_put_metrics(engram_ledger *ledger, engram_buffer *out);

/* A visit: one request that takes a slot. Its line is told when its last holder lets go. */
typedef struct {
    engram_ledger *ledger;
    const engram_proxy_route *route;
    atomic_uint n_holders;
    _Atomic uint64_t n_written;
    _Atomic double silent_since_ms; /* when a stream's first prefill began, or 0 */

    /* The request's own thread sets these before it is forwarded. */
    engram_buffer tokens; /* empty unless it is to be cached */
    size_t n_held;        /* by its slot already */
    size_t n_restored;    /* in their place */
    size_t n_prefilled;
    double ms_per_token, restoring_ms; /* of those restored: once to compute, and now */
    engram_counts first_prefill;

    /* ... and these before it sets `is_finished`. */
    engram_counts reply;
    unsigned status;
    engram_error remark;
    atomic_bool is_finished;
} engram_visit;

/* The caller is its first holder. NULL if out of memory. */
engram_visit *engram_visit_start(engram_ledger *ledger, const engram_proxy_route *route);
void engram_visit_finish(engram_visit *visit, unsigned status);

engram_visit *engram_visit_hold(engram_visit *visit);

/* Accepts a pointer to NULL, and leaves one. */
void engram_visit_release(engram_visit **visit);

/* What the server said when it first met the prompt. The reply would count a prefill as cached. */
static inline const engram_counts *engram_visit_counts(const engram_visit *visit)
{
    return visit->n_prefilled > 0 ? &visit->first_prefill : &visit->reply;
}

/* Counts bytes that were stored. The visit may be NULL. */
void engram_visit_wrote(engram_visit *visit, engram_ledger *ledger, uint64_t n_bytes);

#endif
