#include "recall/words.h"

#include "text/terms.h"

#include <math.h>
#include <stdlib.h>

/* The usual constants for passages, which are short and alike in length. */
#define K1 0.9
#define B 0.4

/* Every passage with a term is in the postings, so they also say how rare it is within the scope.
 */
static void weigh_terms(const engram_postings *postings, double *weights, size_t n_terms)
{
    const engram_posting *list = postings->list.data;
    for (size_t i = 0; i < postings->list.size / sizeof *list; i++) weights[list[i].term]++;
    for (size_t term = 0; term < n_terms; term++)
        weights[term] = log(((double)postings->n_passages + 1) / (weights[term] + 0.5));
}

static void sum_terms(const engram_postings *postings, const double *weights, engram_buffer *scored)
{
    const engram_posting *list = postings->list.data;
    size_t n = postings->list.size / sizeof *list;
    double sum = 0;
    for (size_t i = 0; i < n; i++) {
        double damping = K1 * (1 - B + B * list[i].length / postings->mean_length);
        sum += weights[list[i].term] * list[i].count / (list[i].count + damping);
        if (i + 1 < n && list[i + 1].passage == list[i].passage) continue;
        engram_buffer_put(scored, &(engram_scored){list[i].passage, (float)sum},
                          sizeof(engram_scored));
        sum = 0;
    }
}

engram_status engram_score_words(engram_store *store, const engram_scope *scope, const char *query,
                                 engram_buffer *scored, float *ceiling, engram_error *err)
{
    engram_buffer terms = {0};
    engram_postings postings = {0};
    double *weights = NULL;
    size_t n_terms = 0;
    *ceiling = 0;

    engram_status st = engram_terms_of_query(query, &terms, &n_terms, err);
    if (st != ENGRAM_OK || n_terms == 0) goto done;
    st = engram_store_match(store, scope, terms.data, n_terms, &postings, err);
    if (st != ENGRAM_OK) goto done;

    weights = calloc(n_terms, sizeof *weights);
    if (weights) {
        weigh_terms(&postings, weights, n_terms);
        sum_terms(&postings, weights, scored);
        for (size_t term = 0; term < n_terms; term++) *ceiling += (float)weights[term];
    }
    st = weights ? engram_buffer_status(scored, err) : engram_fail_nomem(err);
done:
    free(weights);
    engram_buffer_free(&postings.list);
    engram_buffer_free(&terms);
    return st;
}
