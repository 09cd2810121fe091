#include "ops/eval_record.h"

#include "ops/call.h"

/* JSON has no NaN. Adding 0 turns -0 into 0. */
static json_t *json_figure(double number)
{
    return isnan(number) ? json_null() : json_real(round(number * 1e6) / 1e6 + 0.0);
}

static json_t *json_optional(const char *text)
{
    return text ? engram_json_path(text) : json_null();
}

/* Takes over both values, either of which may be NULL. */
static json_t *with(json_t *object, const char *key, json_t *value)
{
    if (json_object_set_new(object, key, value) == 0) return object;
    json_decref(object);
    return NULL;
}

static json_t *json_levels(const engram_summary *s, size_t n_queries)
{
    json_t *levels = json_object();
    for (size_t i = ENGRAM_N_LEVELS; i-- > 0;) {
        double n = (double)s->levels[i].n_queries;
        levels = with(levels, engram_level_names[i],
                      json_pack("{sI so so}", "queries", (json_int_t)n, "share",
                                json_figure(n / (double)n_queries), "right",
                                json_figure(n > 0 ? (double)s->levels[i].n_right / n : NAN)));
    }
    return levels;
}

static json_t *json_differences(const engram_summary *s)
{
    json_t *differences = json_object();
    for (size_t m = 0; m < ENGRAM_N_METRICS; m++) {
        const engram_interval *d = &s->over_baseline[m];
        differences = with(differences, engram_metric_names[m].key,
                           json_pack("{so so so}", "mean", json_figure(d->mean), "low",
                                     json_figure(d->low), "high", json_figure(d->high)));
    }
    return differences;
}

static json_t *json_signal(const engram_evaluation *e, const engram_summary *s)
{
    json_t *signal = json_object();
    for (size_t m = 0; m < ENGRAM_N_METRICS; m++)
        signal = with(signal, engram_metric_names[m].key, json_figure(s->mean.metrics[m]));
    signal = with(signal, "over_words", s == e->signals ? json_null() : json_differences(s));
    signal = with(signal, "confidence", json_levels(s, e->n_queries));
    return with(signal, "ms",
                json_pack("{sf sf}", "p50", engram_tidy(s->p50_ms), "p95", engram_tidy(s->p95_ms)));
}

json_t *engram_json_evaluation(const engram_evaluation *evaluation)
{
    const engram_evaluation *e = evaluation;
    json_t *signals = json_object();
    for (size_t i = 0; i < e->n_signals; i++)
        signals = with(signals, e->signals[i].by, json_signal(e, &e->signals[i]));
    return json_pack("{so so so so so sI sI so}", "qrels", engram_json_path(e->qrels), "within",
                     json_optional(e->within), "store", engram_json_path(e->store), "model",
                     json_optional(e->model), "embedder", json_optional(e->embedder), "documents",
                     (json_int_t)e->n_documents, "queries", (json_int_t)e->n_queries, "by",
                     signals);
}
