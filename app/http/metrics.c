#include "http/metrics.h"

#include "http/exchange.h"

#include <stdlib.h>
#include <string.h>

static const double bounds[] = {0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60}; /* seconds */
static const char *const kinds_of_token[] = {"restored", "evaluated", "generated"};

enum { MAX_STATUSES = 16 }; /* more than one route can give */

typedef struct {
    struct {
        unsigned status;
        uint64_t n;
    } replies[MAX_STATUSES];
    uint64_t n, n_within[ENGRAM_COUNT(bounds)];
    double seconds;
} account;

struct engram_metrics {
    pthread_mutex_t lock;
    uint64_t n_tokens[ENGRAM_COUNT(kinds_of_token)];
    double seconds_saved;
    size_t n_routes;
    account accounts[]; /* one for each route, and one for requests that had none */
};

engram_metrics *engram_metrics_create(void)
{
    size_t n = 0;
    while (engram_route_at(n)) n++;
    engram_metrics *m = calloc(1, sizeof *m + (n + 1) * sizeof(account));
    if (!m) return NULL;
    pthread_mutex_init(&m->lock, NULL);
    m->n_routes = n;
    return m;
}

void engram_metrics_free(engram_metrics *metrics)
{
    if (metrics) pthread_mutex_destroy(&metrics->lock);
    free(metrics);
}

void engram_metrics_count(engram_metrics *metrics, size_t route_number, unsigned status, double ms)
{
    account *a =
        &metrics->accounts[route_number == ENGRAM_NO_ROUTE ? metrics->n_routes : route_number];
    pthread_mutex_lock(&metrics->lock);
    size_t at = 0;
    while (at + 1 < MAX_STATUSES && a->replies[at].n > 0 && a->replies[at].status != status) at++;
    a->replies[at].status = status;
    a->replies[at].n++;
    a->n++;
    a->seconds += ms / 1e3;
    for (size_t i = 0; i < ENGRAM_COUNT(bounds); i++) a->n_within[i] += ms / 1e3 <= bounds[i];
    pthread_mutex_unlock(&metrics->lock);
}

void engram_metrics_note(engram_metrics *metrics, const json_t *record)
{
    const json_t *tokens = json_object_get(record, "tokens");
    if (!json_is_object(tokens)) return;
    pthread_mutex_lock(&metrics->lock);
    for (size_t i = 0; i < ENGRAM_COUNT(kinds_of_token); i++)
        metrics->n_tokens[i] +=
            (uint64_t)json_integer_value(json_object_get(tokens, kinds_of_token[i]));
    metrics->seconds_saved +=
        json_number_value(json_object_get(json_object_get(record, "ms"), "reading")) / 1e3;
    pthread_mutex_unlock(&metrics->lock);
}

/* ---- Prometheus's text ---- */

static void put_heading(engram_buffer *out, const char *name, const char *help)
{
    const char *type = strstr(name, "_total") ? "counter" : "gauge";
    engram_buffer_printf(out, "# HELP engram_%s %s\n# TYPE engram_%s %s\n", name, help, name,
                         strcmp(name, "request_seconds") == 0 ? "histogram" : type);
}

static void put_route(engram_buffer *out, const char *name, size_t number)
{
    const engram_route *route = engram_route_at(number);
    engram_buffer_printf(out, "engram_%s{method=\"%s\",route=\"%s\"", name,
                         route ? route->method : "other", route ? route->path : "other");
}

static void put_times(engram_buffer *out, const account *a, size_t number)
{
    for (size_t i = 0; i < ENGRAM_COUNT(bounds); i++) {
        put_route(out, "request_seconds_bucket", number);
        engram_buffer_printf(out, ",le=\"%g\"} %llu\n", bounds[i],
                             (unsigned long long)a->n_within[i]);
    }
    put_route(out, "request_seconds_bucket", number);
    engram_buffer_printf(out, ",le=\"+Inf\"} %llu\n", (unsigned long long)a->n);
    put_route(out, "request_seconds_count", number);
    engram_buffer_printf(out, "} %llu\n", (unsigned long long)a->n);
    put_route(out, "request_seconds_sum", number);
    engram_buffer_printf(out, "} %.6f\n", a->seconds);
}

static void put_counts(engram_buffer *out, const engram_metrics *m)
{
    put_heading(out, "requests_total", "Requests, by route and status.");
    for (size_t number = 0; number <= m->n_routes; number++) {
        const account *a = &m->accounts[number];
        for (size_t i = 0; i < MAX_STATUSES && a->replies[i].n > 0; i++) {
            put_route(out, "requests_total", number);
            engram_buffer_printf(out, ",status=\"%u\"} %llu\n", a->replies[i].status,
                                 (unsigned long long)a->replies[i].n);
        }
    }
    put_heading(out, "request_seconds", "From a request's first line to the end of its reply.");
    for (size_t number = 0; number <= m->n_routes; number++)
        if (m->accounts[number].n > 0) put_times(out, &m->accounts[number], number);
    put_heading(out, "answer_tokens_total", "Tokens in the answers and turns of the REST routes.");
    for (size_t i = 0; i < ENGRAM_COUNT(kinds_of_token); i++)
        engram_buffer_printf(out, "engram_answer_tokens_total{kind=\"%s\"} %llu\n",
                             kinds_of_token[i], (unsigned long long)m->n_tokens[i]);
    put_heading(out, "saved_seconds_total", "What it once took to read the restored ones.");
    engram_buffer_printf(out, "engram_saved_seconds_total %.3f\n", m->seconds_saved);
}

static void put_stats(engram_buffer *out, const json_t *stats)
{
    static const struct {
        const char *name, *group, *key, *help;
    } figures[] = {
        {"documents", NULL, "documents", "Documents in the store."},
        {"passages", NULL, "passages", "Their passages."},
        {"unread_passages", NULL, "unread", "Those that the model has yet to read."},
        {"text_bytes", "bytes", "text", "Their text."},
        {"search_key_bytes", "bytes", "search_keys", "Their search keys."},
        {"passage_kv_bytes", "bytes", "passage_kv", "Their warm KV."},
        {"prefix_kv_bytes", "bytes", "prefix_kv", "The KV of whole documents, turns and prompts."},
        {"kv_budget_bytes", "bytes", "kv_budget", "The most that warm KV may take."},
        {"cold_kv_bytes", "cold", "bytes", "KV in the cold store."},
        {"model_loaded", "server", "model_loaded", "Whether a model is in memory."},
        {"waiting_requests", "server", "waiting", "Requests in the queues."},
        {"read_tokens_total", "server", "tokens_read", "Tokens read in the background."},
        {"reading_seconds_total", "server", "seconds_reading", "The time that took."},
    };
    for (size_t i = 0; i < ENGRAM_COUNT(figures); i++) {
        const json_t *group = figures[i].group ? json_object_get(stats, figures[i].group) : stats;
        const json_t *value = json_object_get(group, figures[i].key);
        put_heading(out, figures[i].name, figures[i].help);
        engram_buffer_printf(out, "engram_%s %.15g\n", figures[i].name,
                             json_is_true(value) ? 1 : json_number_value(value));
    }
}

engram_status engram_send_figures(engram_exchange *x, engram_error *err)
{
    engram_metrics *metrics = x->server->metrics;
    json_t *stats = NULL;
    engram_status st = engram_service_call(x->server->service, &x->client, &engram_op_stats,
                                           json_object(), &stats, err);
    if (st != ENGRAM_OK) return st;
    put_stats(&x->bytes, stats);
    json_decref(stats);
    pthread_mutex_lock(&metrics->lock);
    put_counts(&x->bytes, metrics);
    pthread_mutex_unlock(&metrics->lock);
    x->status = MHD_HTTP_OK;
    x->media_type = x->route->media_type;
    return engram_buffer_status(&x->bytes, err);
}
