#include "recall/history.h"

#include "recall/paraphrase.h"
#include "store/barred.h"
#include "store/verdicts.h"

#include <math.h>
#include <string.h>

typedef struct {
    engram_history *history;
    engram_store *store;
    const engram_scope *scope;
    const char *question;
    engram_phrasing phrasing; /* made when the first verdict is met */
} inquest;

static size_t n_precedents(const engram_history *history)
{
    return history->precedents.size / sizeof(engram_precedent);
}

static size_t n_passages(const engram_precedent *precedent)
{
    return precedent->passages.size / sizeof(int64_t);
}

static bool has_posting(const engram_precedent *precedent, const engram_postings *postings)
{
    const engram_posting *list = postings->list.data;
    const int64_t *ids = precedent->passages.data; /* a document's are consecutive */
    for (size_t i = 0; i < postings->list.size / sizeof *list; i++)
        if (list[i].passage >= ids[0] && list[i].passage <= ids[n_passages(precedent) - 1])
            return true;
    return false;
}

/* One changed word may be a synonym, or may make another question. The store tells which: the new
 * word matters if it points to a document that was marked wrong, or away from one marked right. */
static engram_status differs(const inquest *q, const engram_phrasing *judged,
                             const engram_precedent *precedent, bool *out, engram_error *err)
{
    engram_buffer terms = {0};
    engram_postings postings = {0};
    size_t n = engram_phrasing_surplus(&q->phrasing, judged, &terms);
    engram_status st = engram_buffer_status(&terms, err);
    if (st == ENGRAM_OK && n > 0)
        st = engram_store_match(q->store, q->scope, terms.data, n, &postings, err);
    bool in_document = has_posting(precedent, &postings);
    *out = precedent->is_right ? postings.list.size > 0 && !in_document : in_document;
    engram_buffer_free(&postings.list);
    engram_buffer_free(&terms);
    return st;
}

/* Takes over the precedent's passages, if it is kept. */
static engram_status keep(engram_history *history, engram_precedent *fresh, engram_error *err)
{
    engram_precedent *all = history->precedents.data;
    for (size_t i = 0; i < n_precedents(history); i++) {
        if (all[i].document != fresh->document) continue;
        if (all[i].verbatim) return ENGRAM_OK;
        all[i].is_right = fresh->is_right;
        all[i].verbatim = fresh->verbatim;
        all[i].inferred = fresh->inferred;
        return ENGRAM_OK;
    }
    engram_buffer_put(&history->precedents, fresh, sizeof *fresh);
    if (!history->precedents.failed) fresh->passages = (engram_buffer){0};
    return engram_buffer_status(&history->precedents, err);
}

static engram_status consider(int64_t document, const char *question, bool is_right, void *user,
                              engram_error *err)
{
    inquest *q = user;
    engram_precedent precedent = {document, is_right, strcmp(question, q->question) == 0};
    engram_phrasing judged = {0};
    engram_status st = ENGRAM_OK;
    if (!q->phrasing.stems) st = engram_phrasing_init(&q->phrasing, q->store, q->question, err);
    if (st == ENGRAM_OK) st = engram_phrasing_init(&judged, q->store, question, err);
    if (st == ENGRAM_OK && (precedent.verbatim || engram_phrasings_agree(&q->phrasing, &judged)))
        st = engram_store_passages_of(q->store, q->scope, document, &precedent.passages, err);

    bool other = n_passages(&precedent) == 0;
    if (st == ENGRAM_OK && !other)
        st = engram_store_find_barred(q->store, q->scope, precedent.passages.data, 1, &other, err);
    precedent.inferred = !other && engram_phrasing_surplus(&q->phrasing, &judged, NULL) > 0;
    if (st == ENGRAM_OK && !other) st = differs(q, &judged, &precedent, &other, err);
    if (st == ENGRAM_OK && !other) st = keep(q->history, &precedent, err);
    engram_buffer_free(&precedent.passages);
    engram_phrasing_free(&judged);
    return st;
}

engram_status engram_history_load(engram_history *history, engram_store *store,
                                  const engram_scope *scope, const char *question,
                                  engram_error *err)
{
    inquest q = {history, store, scope, question};
    engram_status st = engram_store_each_verdict(store, consider, &q, err);
    engram_phrasing_free(&q.phrasing);
    return st;
}

void engram_history_free(engram_history *history)
{
    engram_precedent *all = history->precedents.data;
    for (size_t i = 0; i < n_precedents(history); i++) engram_buffer_free(&all[i].passages);
    engram_buffer_free(&history->precedents);
}

size_t engram_history_count(const engram_history *history, bool is_right)
{
    const engram_precedent *all = history->precedents.data;
    size_t n = 0;
    for (size_t i = 0; i < n_precedents(history); i++) n += all[i].is_right == is_right;
    return n;
}

bool engram_history_is_sure(const engram_history *history, int64_t passage)
{
    const engram_precedent *all = history->precedents.data;
    for (size_t i = 0; i < n_precedents(history); i++) {
        const int64_t *ids = all[i].passages.data;
        for (size_t j = 0; all[i].is_right && j < n_passages(&all[i]); j++)
            if (ids[j] == passage) return !all[i].inferred;
    }
    return false;
}

void engram_history_nominate(const engram_history *history, engram_buffer *ids)
{
    const engram_precedent *all = history->precedents.data;
    for (size_t i = 0; i < n_precedents(history); i++)
        if (all[i].is_right) engram_buffer_put(ids, all[i].passages.data, all[i].passages.size);
}

static size_t best_row(const engram_precedent *precedent, const engram_field *field)
{
    const int64_t *ids = precedent->passages.data;
    size_t best = engram_field_find(field, ids[0]);
    for (size_t i = 1; i < n_passages(precedent); i++) {
        size_t row = engram_field_find(field, ids[i]);
        if (field->scores[row] > field->scores[best]) best = row;
    }
    return best;
}

engram_status engram_history_promote(const engram_history *history, engram_field *field,
                                     engram_error *err)
{
    float *part = engram_field_start_part(field, ENGRAM_PART_HISTORY, 0);
    if (!part) return engram_fail_nomem(err);
    float top = 0, bottom = 0;
    for (size_t i = 0; i < field->n; i++) {
        top = fmaxf(top, field->scores[i]);
        if (field->scores[i] > -INFINITY) bottom = fminf(bottom, field->scores[i]);
    }
    const float *neighbours = field->parts[ENGRAM_PART_NEIGHBOURS];
    const engram_precedent *all = history->precedents.data;
    for (size_t i = 0; i < n_precedents(history); i++) {
        if (!all[i].is_right) continue;
        size_t row = best_row(&all[i], field);
        if (field->scores[row] == -INFINITY) /* no signal had scored it */
            field->scores[row] = neighbours ? neighbours[row] : 0;
        part[row] = top - bottom + 1;
    }
    engram_field_add_part(field, ENGRAM_PART_HISTORY);
    return ENGRAM_OK;
}

void engram_history_exclude(const engram_history *history, engram_field *field)
{
    const engram_precedent *all = history->precedents.data;
    for (size_t i = 0; i < n_precedents(history); i++) {
        const int64_t *ids = all[i].passages.data;
        for (size_t j = 0; !all[i].is_right && j < n_passages(&all[i]); j++)
            field->scores[engram_field_find(field, ids[j])] = -INFINITY;
    }
}
