#include "recall/rank.h"

#include "base/number.h"
#include "sketch/attention.h"
#include "vec/best.h"

#include <stdlib.h>

/* A lone signal is trusted if its best passage outscores the next by this factor. */
#define CLEAR_LEAD 1.5F

typedef struct {
    int64_t *ids;
    engram_match *matches; /* their rows index ids */
    size_t n;
    float *words, *attention; /* one score for each id */
} field;

static void enter(field *f, int64_t id, float words, float attention)
{
    f->ids[f->n] = id;
    f->words[f->n] = words;
    f->attention[f->n++] = attention;
}

static void enter_words(field *f, const engram_buffer *words)
{
    const engram_scored *scored = words->data;
    for (size_t i = 0; i < words->size / sizeof *scored; i++)
        enter(f, scored[i].passage, scored[i].score, 0);
}

/* Enters the whole shelf, or if there are no words to go by, the part that has been read. */
static void enter_shelf(field *f, const engram_signals *signals)
{
    const engram_shelved *shelved = signals->shelf->passages.data;
    const engram_scored *scored = signals->words ? signals->words->data : NULL;
    size_t n_scored = scored ? signals->words->size / sizeof *scored : 0, next = 0, n_read = 0;
    for (size_t i = 0; i < engram_shelf_count(signals->shelf); i++) {
        bool has_words = next < n_scored && scored[next].passage == shelved[i].id;
        if (shelved[i].read || signals->words)
            enter(f, shelved[i].id, has_words ? scored[next++].score : 0,
                  shelved[i].read ? signals->attention[n_read++] : 0);
    }
}

/* An unread passage has its words counted twice, so that it can still come first. */
static void put_on_one_scale(field *f, const engram_shelf *shelf)
{
    const engram_shelved *shelved = shelf->passages.data;
    engram_standardise(f->words, f->n);
    for (size_t i = 0; i < f->n; i++)
        if (!shelved[i].read) f->attention[i] = f->words[i];
}

static bool leads(const float *scores, size_t n, size_t row)
{
    for (size_t i = 0; i < n; i++)
        if (scores[i] > scores[row]) return false;
    return true;
}

/* A rule of thumb, not a probability: docs/benchmarks.md says how often each level is right. */
static engram_confidence judge(const field *f, const engram_signals *signals)
{
    if (f->n == 0 || (signals->words && signals->words->size == 0)) return ENGRAM_CONFIDENCE_LOW;
    if (signals->words && signals->attention) {
        size_t top = f->matches[0].row;
        int votes = leads(f->words, f->n, top) + leads(f->attention, f->n, top);
        if (votes == 2) return ENGRAM_CONFIDENCE_HIGH;
        return votes == 1 ? ENGRAM_CONFIDENCE_MEDIUM : ENGRAM_CONFIDENCE_LOW;
    }
    bool clear = f->n > 1 && f->matches[0].score >= CLEAR_LEAD * f->matches[1].score;
    return clear ? ENGRAM_CONFIDENCE_HIGH : ENGRAM_CONFIDENCE_MEDIUM;
}

static void rank(field *f, const engram_signals *signals, size_t k, engram_buffer *best)
{
    if (signals->attention)
        enter_shelf(f, signals);
    else
        enter_words(f, signals->words);
    if (signals->attention && signals->words) put_on_one_scale(f, signals->shelf);

    for (size_t i = 0; i < f->n; i++)
        f->matches[i] = (engram_match){f->words[i] + f->attention[i], (uint32_t)i};
    size_t n = engram_min(k, engram_best_sort(f->matches, f->n, engram_max(k, 2)));
    for (size_t i = 0; i < n; i++) {
        engram_scored hit = {f->ids[f->matches[i].row], f->matches[i].score};
        engram_buffer_put(best, &hit, sizeof hit);
    }
}

engram_status engram_rank_passages(const engram_signals *signals, size_t k, engram_buffer *best,
                                   engram_confidence *confidence, engram_error *err)
{
    size_t room = 1 + (signals->attention ? engram_shelf_count(signals->shelf)
                                          : signals->words->size / sizeof(engram_scored));
    field f = {
        .ids = calloc(room, sizeof *f.ids),
        .matches = calloc(room, sizeof *f.matches),
        .words = calloc(room, sizeof *f.words),
        .attention = calloc(room, sizeof *f.attention),
    };
    bool ok = f.ids && f.matches && f.words && f.attention;
    if (ok) {
        rank(&f, signals, k, best);
        *confidence = judge(&f, signals);
    }
    free(f.ids);
    free(f.matches);
    free(f.words);
    free(f.attention);
    return ok ? engram_buffer_status(best, err) : engram_fail_nomem(err);
}
