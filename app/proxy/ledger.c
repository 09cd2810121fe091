#include "proxy/ledger.h"

#include "base/clock.h"
#include "base/number.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void engram_ledger_init(engram_ledger *ledger, const engram_proxy_options *options)
{
    *ledger = (engram_ledger){.options = options};
    pthread_mutex_init(&ledger->lock, NULL);
}

void engram_ledger_free(engram_ledger *ledger)
{
    pthread_mutex_destroy(&ledger->lock);
}

void engram_ledger_warn(engram_ledger *ledger, engram_topic topic, const char *format, ...)
{
    char text[2 * sizeof(engram_error)];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);

    pthread_mutex_lock(&ledger->lock);
    if (!(ledger->warned & 1U << topic))
        engram_notify(ledger->options->observer, ENGRAM_EVENT_WARNING, NULL, text);
    ledger->warned |= 1U << topic;
    pthread_mutex_unlock(&ledger->lock);
}

double engram_ledger_idle_ms(engram_ledger *ledger)
{
    pthread_mutex_lock(&ledger->lock);
    double ms = ledger->n_active > 0 ? -1 : engram_now_ms() - ledger->idle_since;
    pthread_mutex_unlock(&ledger->lock);
    return ms;
}

bool engram_ledger_take(engram_ledger *ledger, engram_totals *out)
{
    bool any = false;
    pthread_mutex_lock(&ledger->lock);
    for (size_t i = 0; i < ENGRAM_N_TOTALS; i++) {
        out->of[i] = ledger->totals.of[i] - ledger->stored.of[i];
        any |= out->of[i] > 0;
    }
    ledger->stored = ledger->totals;
    pthread_mutex_unlock(&ledger->lock);
    return any;
}

void engram_ledger_put_metrics(engram_ledger *ledger, engram_buffer *out)
{
    static const struct {
        const char *name, *help;
        double unit;
    } metrics[ENGRAM_N_TOTALS] = {
        {"requests", "Requests that took a slot", 1},
        {"prompt_tokens", "Tokens in the prompts whose reuse the server reported", 1},
        {"reused_tokens", "Those that the server did not evaluate", 1},
        {"restored_tokens", "Those of them that came from the store", 1},
        {"saved_seconds", "What those once took to evaluate, less restoring them", 1e-3},
        {"written_bytes", "KV added to the store", 1},
    };
    pthread_mutex_lock(&ledger->lock);
    for (size_t i = 0; i < ENGRAM_N_TOTALS; i++) {
        const char *name = metrics[i].name;
        engram_buffer_printf(out,
                             "# HELP engram_proxy_%s_total %s.\n"
                             "# TYPE engram_proxy_%s_total counter\n"
                             "engram_proxy_%s_total %.15g\n",
                             name, metrics[i].help, name, name,
                             (double)ledger->totals.of[i] * metrics[i].unit);
    }
    pthread_mutex_unlock(&ledger->lock);
}

/* ---- Visits ---- */

engram_visit *engram_visit_start(engram_ledger *ledger, const engram_proxy_route *route)
{
    engram_visit *visit = malloc(sizeof *visit);
    if (!visit) return NULL;
    *visit = (engram_visit){ledger, route, 1};
    pthread_mutex_lock(&ledger->lock);
    ledger->n_active++;
    pthread_mutex_unlock(&ledger->lock);
    return visit;
}

static engram_proxy_line line_of(const engram_visit *visit)
{
    const engram_counts *counts = engram_visit_counts(visit);
    size_t n_prompt = engram_n_tokens(&visit->tokens);
    engram_proxy_line line = {.route = visit->route->path,
                              .status = visit->status,
                              .is_counted = counts->has_reused && n_prompt > 0,
                              .n_prompt = n_prompt,
                              .n_written = visit->n_written,
                              .remark = visit->remark.message};
    if (line.is_counted) line.n_reused = engram_min(counts->n_reused, n_prompt);
    size_t n_used = engram_min(line.n_reused, visit->n_restored);
    line.n_restored = n_used - engram_min(n_used, visit->n_held);
    line.ms_saved = fmax((double)line.n_restored * visit->ms_per_token - visit->restoring_ms, 0);
    return line;
}

void engram_visit_finish(engram_visit *visit, unsigned status)
{
    if (visit->is_finished) return;
    visit->status = status;
    engram_proxy_line line = line_of(visit);
    engram_ledger *ledger = visit->ledger;
    uint64_t *totals = ledger->totals.of;
    visit->is_finished = true;

    pthread_mutex_lock(&ledger->lock);
    totals[ENGRAM_TOTAL_REQUESTS]++;
    totals[ENGRAM_TOTAL_PROMPT_TOKENS] += line.is_counted ? line.n_prompt : 0;
    totals[ENGRAM_TOTAL_REUSED_TOKENS] += line.n_reused;
    totals[ENGRAM_TOTAL_RESTORED_TOKENS] += line.n_restored;
    totals[ENGRAM_TOTAL_MS_SAVED] += (uint64_t)llround(line.ms_saved);
    ledger->n_active--;
    ledger->idle_since = engram_now_ms();
    pthread_mutex_unlock(&ledger->lock);
}

void engram_visit_wrote(engram_visit *visit, engram_ledger *ledger, uint64_t n_bytes)
{
    if (visit) visit->n_written += n_bytes;
    pthread_mutex_lock(&ledger->lock);
    ledger->totals.of[ENGRAM_TOTAL_BYTES_WRITTEN] += n_bytes;
    pthread_mutex_unlock(&ledger->lock);
}

engram_visit *engram_visit_hold(engram_visit *visit)
{
    if (visit) visit->n_holders++;
    return visit;
}

void engram_visit_release(engram_visit **visit)
{
    engram_visit *last = *visit;
    *visit = NULL;
    if (!last || --last->n_holders > 0) return;
    engram_ledger *ledger = last->ledger;
    engram_proxy_line line = line_of(last);
    pthread_mutex_lock(&ledger->lock);
    ledger->options->on_line(&line, ledger->options->user);
    pthread_mutex_unlock(&ledger->lock);
    engram_buffer_free(&last->tokens);
    free(last);
}
