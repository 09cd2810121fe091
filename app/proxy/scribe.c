#include "proxy/scribe.h"

#include "base/monitor.h"
#include "base/worker.h"
#include "proxy/tokeniser.h"

#include <stdlib.h>

enum { MAX_WAITING = 8, SETTLE_MS = 500, POLL_MS = 100, LEAST_PATIENCE_MS = 1000 };

typedef struct job {
    struct job *next;
    engram_form form;
    engram_spool_name name;
    engram_deposit deposit;
    engram_visit *visit;
    engram_token tokens[];
} job;

struct engram_scribe {
    engram_depot *depot;
    const engram_spool *spool;
    engram_ledger *ledger;
    pthread_t thread;

    engram_monitor monitor;
    job *jobs; /* the first is in hand */
    size_t n_jobs;
    uint64_t n_done;
    bool is_stopping;
};

static void report(engram_scribe *scribe, engram_status st, const engram_error *err)
{
    if (st != ENGRAM_OK)
        engram_ledger_warn(scribe->ledger, ENGRAM_ON_STORING, "not all KV can be stored: %s",
                           err->message);
}

static void store(engram_scribe *scribe, const job *j)
{
    engram_error err;
    uint64_t n_written = 0;
    report(scribe, engram_depot_put(scribe->depot, &j->form, &j->deposit, &n_written, &err), &err);
    engram_visit_wrote(j->visit, scribe->ledger, n_written);
}

static void settle(engram_scribe *scribe)
{
    engram_error err;
    engram_totals more;
    if (engram_ledger_take(scribe->ledger, &more))
        report(scribe, engram_depot_settle(scribe->depot, &more, &err), &err);
}

static void discard(const engram_scribe *scribe, const engram_spool_name *name, engram_mapping file)
{
    engram_file_unmap(&file);
    engram_spool_remove(scribe->spool, name);
}

static void finish_first(engram_scribe *scribe)
{
    engram_monitor_enter(&scribe->monitor);
    job *j = scribe->jobs;
    scribe->jobs = j->next;
    scribe->n_jobs--;
    scribe->n_done++;
    engram_monitor_announce(&scribe->monitor);
    engram_monitor_leave(&scribe->monitor);

    discard(scribe, &j->name, j->deposit.file);
    settle(scribe); /* so that the totals are never behind the log */
    engram_visit_release(&j->visit);
    free(j);
}

static void *work(void *user)
{
    engram_scribe *scribe = user;
    for (bool is_over = false; !is_over;) {
        engram_monitor_enter(&scribe->monitor);
        if (!scribe->jobs && !scribe->is_stopping) engram_monitor_wait(&scribe->monitor, SETTLE_MS);
        const job *j = scribe->jobs;
        is_over = !j && scribe->is_stopping;
        engram_monitor_leave(&scribe->monitor);

        if (j) store(scribe, j);
        (j ? finish_first : settle)(scribe);
    }
    return NULL;
}

engram_status engram_scribe_start(engram_depot *depot, const engram_spool *spool,
                                  engram_ledger *ledger, engram_scribe **out, engram_error *err)
{
    engram_scribe *scribe = *out = malloc(sizeof *scribe);
    if (!scribe) return engram_fail_nomem(err);
    *scribe = (engram_scribe){depot, spool, ledger};
    engram_monitor_init(&scribe->monitor);
    engram_status st = engram_worker_start(&scribe->thread, work, scribe, err);
    if (st == ENGRAM_OK) return st;
    engram_monitor_free(&scribe->monitor);
    free(scribe);
    *out = NULL;
    return st;
}

void engram_scribe_stop(engram_scribe *scribe)
{
    if (!scribe) return;
    engram_monitor_enter(&scribe->monitor);
    scribe->is_stopping = true;
    engram_monitor_announce(&scribe->monitor);
    engram_monitor_leave(&scribe->monitor);
    pthread_join(scribe->thread, NULL);
    engram_monitor_free(&scribe->monitor);
    free(scribe);
}

engram_status engram_scribe_await_room(engram_scribe *scribe, engram_error *err)
{
    double deadline = engram_now_ms() + LEAST_PATIENCE_MS;
    engram_monitor_enter(&scribe->monitor);
    while (scribe->n_jobs >= MAX_WAITING && engram_now_ms() < deadline)
        engram_monitor_wait(&scribe->monitor, POLL_MS);
    bool has_room = scribe->n_jobs < MAX_WAITING;
    engram_monitor_leave(&scribe->monitor);
    if (has_room) return ENGRAM_OK;
    return engram_fail(err, ENGRAM_ERR_CONFLICT, "%d files are still waiting for the store",
                       MAX_WAITING);
}

engram_status engram_scribe_submit(engram_scribe *scribe, const engram_form *form,
                                   const engram_spool_name *name, const engram_deposit *deposit,
                                   engram_visit *visit, engram_error *err)
{
    size_t size = deposit->tokens.n_tokens * sizeof(engram_token);
    job *j = malloc(sizeof *j + size);
    if (!j) {
        discard(scribe, name, deposit->file);
        return engram_fail_nomem(err);
    }
    *j = (job){NULL, *form, *name, *deposit, engram_visit_hold(visit)};
    j->deposit.tokens.tokens = memcpy(j->tokens, deposit->tokens.tokens, size);

    engram_monitor_enter(&scribe->monitor);
    job **end = &scribe->jobs;
    while (*end) end = &(*end)->next;
    *end = j;
    scribe->n_jobs++;
    engram_monitor_announce(&scribe->monitor);
    engram_monitor_leave(&scribe->monitor);
    return ENGRAM_OK;
}

uint64_t engram_scribe_progress(engram_scribe *scribe)
{
    engram_monitor_enter(&scribe->monitor);
    uint64_t n = scribe->n_done;
    engram_monitor_leave(&scribe->monitor);
    return n;
}

/* How long the most useful of the waiting files is worth waiting for. */
static double patience_ms(const engram_scribe *scribe, const engram_form *form, engram_run tokens,
                          size_t n_had)
{
    double most = 0;
    for (const job *j = scribe->jobs; j; j = j->next) {
        size_t n = engram_run_common(j->deposit.tokens, tokens);
        if (n <= n_had || !engram_digest_equal(&j->form.maker, &form->maker)) continue;
        if (engram_form_has_snapshots(form) && n < j->deposit.tokens.n_tokens) continue;
        double ms = LEAST_PATIENCE_MS + (double)(n - n_had) * j->deposit.ms_per_token;
        if (ms > most) most = ms;
    }
    return most;
}

void engram_scribe_await(engram_scribe *scribe, const engram_form *form, engram_run tokens,
                         size_t n_had)
{
    double start = engram_now_ms();
    engram_monitor_enter(&scribe->monitor);
    while (engram_now_ms() - start < patience_ms(scribe, form, tokens, n_had))
        engram_monitor_wait(&scribe->monitor, POLL_MS);
    engram_monitor_leave(&scribe->monitor);
}
