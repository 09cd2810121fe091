/* eval. */
#include "base/digest.h"
#include "base/draft.h"
#include "base/file.h"
#include "base/utf8.h"
#include "eval/report.h"
#include "ops/call.h"
#include "ops/eval_record.h"
#include "ops/eval_run.h"
#include "ops/queries.h"
#include "ops/tuning.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct {
    const char *name;
    engram_signal by;
    bool needs_reading;
} signal_row;

/* A row for each of ENGRAM_SIGNALS, in the order shown. The first is the baseline, and always runs.
 */
static const signal_row signals[] = {
    {"words", ENGRAM_BY_WORDS, false},
    {"attention", ENGRAM_BY_ATTENTION, true},
    {"fingerprint", ENGRAM_BY_FINGERPRINT, true},
    {"embedding", ENGRAM_BY_EMBEDDING, true},
    {"auto", ENGRAM_BY_AUTO, true},
};

static bool is_wanted(const json_t *args, const signal_row *signal)
{
    const json_t *names = json_object_get(args, "by");
    bool wanted = !names || signal == signals;
    for (size_t i = 0; i < json_array_size(names); i++)
        wanted |= strcmp(json_string_value(json_array_get(names, i)), signal->name) == 0;
    return wanted;
}

/* The ending also keeps a slip of the hand from replacing one of the set's files. */
static engram_status check_eval(const json_t *args, engram_error *err)
{
    const char *report = json_string_value(json_object_get(args, "report"));
    const char *within = json_string_value(json_object_get(args, "within"));
    const char *dot = report ? strrchr(report, '.') : NULL;
    if (report && !(dot && (strcasecmp(dot, ".html") == 0 || strcasecmp(dot, ".htm") == 0)))
        return engram_fail(err, ENGRAM_ERR_INVALID, "--report takes a name that ends in .html");
    if (within && (*within == '\0' || strchr(within, '=') || !engram_utf8_valid(within)))
        return engram_fail(err, ENGRAM_ERR_INVALID,
                           "--within takes a key of metadata; each query gives its value");
    return ENGRAM_OK;
}

/* Each set has a store to itself, since other documents would change the scores. It goes below a
 * folder that is named, never into it: an alias may name the user's own store on every command. */
static engram_status choose_store(const json_t *args, engram_options *options, engram_buffer *path,
                                  engram_error *err)
{
    if (options->store && *options->store == '\0') return ENGRAM_OK; /* for opening to refuse */
    if (options->store && strstr(options->store, "://")) options->store = NULL;
    char *set = NULL, *cache = NULL;
    engram_status st =
        engram_path_resolve(json_string_value(json_object_get(args, "folder")), true, &set, err);
    if (st == ENGRAM_OK && !options->store) st = engram_cache_path("", &cache, err);
    if (st == ENGRAM_OK) {
        const char *name = strrchr(set, '/') + 1;
        engram_digest digest = engram_digest_of(set, strlen(set));
        engram_hex hex = engram_digest_hex(&digest);
        engram_buffer_printf(path, "%s/eval/%.*s-%.12s", cache ? cache : options->store,
                             (int)engram_utf8_whole(name, strnlen(name, 64)), name, hex.text);
        st = engram_buffer_status(path, err);
    }
    options->store = path->data;
    free(set);
    free(cache);
    return st;
}

/* Searching needs no KV, which would take gigabytes. */
static engram_status configure_eval(const engram_call *call, engram_options *options,
                                    engram_buffer *kept, engram_error *err)
{
    options->keep_no_kv = options->kv_budget == 0;
    return choose_store(call->args, options, kept, err);
}

typedef struct {
    const engram_call *call;
    engram_eval_set set;
    engram_outcome *baseline, *outcomes; /* one for each query */
    engram_summary summaries[ENGRAM_COUNT(signals)];
    size_t n_summaries;
    bool tried_reading, is_read, has_embedder;
} job;

static engram_status read_corpus(job *j, engram_error *err)
{
    engram_stats stats = {.size = sizeof stats};
    engram_error cause;
    j->tried_reading = true;
    engram_status read = engram_read(j->call->memory, NULL, &cause);
    engram_status st = engram_get_stats(j->call->memory, &stats, err);
    if (read != ENGRAM_OK && st == ENGRAM_OK && stats.n_unread < stats.n_passages)
        return engram_fail(err, read, "%s; what was read is kept in %s for the next run",
                           cause.message, stats.store);
    if (read != ENGRAM_OK) return engram_fail(err, read, "%s", cause.message);
    j->is_read = stats.n_unread == 0;
    j->has_embedder = st == ENGRAM_OK && *stats.embedder != '\0';
    return st;
}

/* Only the search itself can tell whether the store has fingerprints. */
static bool can_search(const job *j, engram_signal by)
{
    engram_search_options options = {.size = sizeof options, .k = 1, .by = by};
    engram_result *result = NULL;
    if (by == ENGRAM_BY_FINGERPRINT) {
        engram_status st = engram_search(j->call->memory, "test", &options, &result, NULL);
        engram_result_free(result);
        return st != ENGRAM_ERR_NOT_FOUND && st != ENGRAM_ERR_UNSUPPORTED;
    }
    return by == ENGRAM_BY_WORDS || (by != ENGRAM_BY_EMBEDDING && j->is_read) ||
           (by != ENGRAM_BY_ATTENTION && j->has_embedder);
}

static void warn_of_unsearched(const job *j)
{
    size_t n = 0, line = 0;
    for (size_t i = 0; i < json_array_size(j->set.queries); i++)
        if (!j->baseline[i].searched && n++ == 0)
            line = engram_query_line(json_array_get(j->set.queries, i));
    if (n > 0)
        engram_warn(j->call->observer,
                    "%s: line %zu: the query's conditions leave nothing to find; such queries, %zu "
                    "in all, score 0",
                    j->set.queries_path, line, n);
}

static engram_status measure(job *j, const signal_row *signal, engram_error *err)
{
    engram_status st = signal->needs_reading && !j->tried_reading ? read_corpus(j, err) : ENGRAM_OK;
    if (st != ENGRAM_OK) return st;
    if (!json_object_get(j->call->args, "by") && !can_search(j, signal->by)) return ENGRAM_OK;
    if (signal->by == ENGRAM_BY_AUTO && !can_search(j, signal->by))
        return engram_fail(err, ENGRAM_ERR_UNSUPPORTED,
                           "with this model and no embedder, auto would search only by words");
    engram_outcome *outcomes = signal == signals ? j->baseline : j->outcomes;
    st = engram_eval_run(j->call, &j->set, signal->by, signal->name, outcomes, err);
    if (st != ENGRAM_OK) return st;
    if (signal == signals) warn_of_unsearched(j);
    return engram_summarise(signal->name, outcomes, j->baseline, json_array_size(j->set.queries),
                            &j->summaries[j->n_summaries++], err);
}

/* Words go first, so a query that search refuses is found before the model reads anything. */
static engram_status measure_all(job *j, engram_error *err)
{
    size_t n = json_array_size(j->set.queries);
    j->baseline = calloc(n, 2 * sizeof *j->baseline);
    if (!j->baseline) return engram_fail_nomem(err);
    j->outcomes = j->baseline + n;

    const char *corpus = j->set.corpus_path;
    engram_status st = engram_add_paths(j->call->memory, &corpus, 1, NULL, NULL, err);
    for (size_t i = 0; st == ENGRAM_OK && i < ENGRAM_COUNT(signals); i++)
        if (is_wanted(j->call->args, &signals[i])) st = measure(j, &signals[i], err);
    return st;
}

/* The record goes first, so that a full disk does not lose the figures. */
static engram_status deliver(const job *j, const char *report, engram_error *err)
{
    engram_stats stats = {.size = sizeof stats};
    engram_status st = engram_get_stats(j->call->memory, &stats, err);
    if (st != ENGRAM_OK) return st;
    engram_evaluation evaluation = {
        .folder = j->set.folder,
        .qrels = j->set.qrels_path,
        .store = stats.store,
        .within = engram_arg_text(j->call, "within"),
        .model = j->is_read ? (*stats.search_model ? stats.search_model : stats.model) : NULL,
        .embedder = j->has_embedder ? stats.embedder : NULL,
        .n_documents = j->set.n_documents,
        .n_queries = json_array_size(j->set.queries),
        .signals = j->summaries,
        .n_signals = j->n_summaries,
    };
    st = engram_emit(j->call, engram_json_evaluation(&evaluation), err);
    if (st != ENGRAM_OK || !report) return st;

    engram_buffer page = {0};
    engram_report_put(&page, &evaluation);
    st = page.failed ? engram_fail_nomem(err) : engram_draft_write(report, &page, 0666, err);
    engram_buffer_free(&page);
    return st;
}

static engram_status run_eval(const engram_call *call, engram_error *err)
{
    const char *report = engram_arg_text(call, "report");
    job j = {.call = call};
    engram_status st = report ? engram_draft_check(report, err) : ENGRAM_OK;
    if (st == ENGRAM_OK) st = engram_eval_set_load(call, &j.set, err);
    if (st == ENGRAM_OK) st = measure_all(&j, err);
    if (st == ENGRAM_OK) st = deliver(&j, report, err);
    engram_eval_set_free(&j.set);
    free(j.baseline);
    return st;
}

const engram_op engram_op_eval = {
    .name = "eval",
    .summary = "Measure search on queries whose right answers are known",
    .details =
        "DIR has corpus.jsonl, queries.jsonl, and qrels.tsv or qrels/test.tsv, as in BEIR.\n"
        "Prints recall, nDCG, MRR, each signal's difference from words, how far confidence\n"
        "can be trusted, and latency. Your own store is not used: the set gets one to itself,\n"
        "in eval/ under ~/.cache/engram or --store, so the model reads it only once.",
    .example = "eval scifact --model smollm2-135m --report scifact.html",
    .operands = {{"folder", ENGRAM_PARAM_TEXT, "DIR"}},
    .params =
        (const engram_param[]){
            {"by", ENGRAM_PARAM_CHOICES, ENGRAM_SIGNALS,
             "only this, beside words; may be repeated (default: all it can)"},
            {"split", ENGRAM_PARAM_TEXT, "NAME", "take the judgements from qrels/NAME.tsv"},
            {"within", ENGRAM_PARAM_TEXT, "KEY",
             "search only the documents that share this metadata with the query"},
            {"report", ENGRAM_PARAM_TEXT, "FILE.html", "also write a page with plots"},
            ENGRAM_TUNING_PARAMS,
            {0},
        },
    .warns_once = true,
    .check = check_eval,
    .configure = configure_eval,
    .run = run_eval,
};
