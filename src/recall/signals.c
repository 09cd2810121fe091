/* Asking each signal for its scores. */
#include "recall/rank.h"
#include "recall/words.h"

#include <math.h>

static bool is_by(const engram_ranking *r, engram_signal signal)
{
    return r->options->by == signal || r->options->by == ENGRAM_BY_AUTO;
}

static engram_status find_nearest(engram_ranking *r, engram_gallery *gallery,
                                  const engram_vector_query *query, const char *noun,
                                  engram_buffer *scored, engram_error *err)
{
    bool loaded = false;
    engram_status st =
        engram_gallery_stock(gallery, r->store, r->scope, &query->source, &loaded, err);
    if (st != ENGRAM_OK) return st;
    if (loaded && gallery->damaged.size > 0)
        engram_warn(r->observer, "some %ss are damaged; their passages count as unread", noun);
    if (loaded && gallery->n_unread > 0)
        engram_warn(r->observer, "%zu of %zu passages have no %s until they are read",
                    gallery->n_unread, gallery->n_unread + gallery->n_rows, noun);
    return engram_gallery_nearest(gallery, r->store, r->scope, query->vector, SIZE_MAX, scored,
                                  err);
}

static engram_status stock_shelf(engram_ranking *r, engram_error *err)
{
    bool loaded = false;
    engram_status st =
        engram_shelf_stock(r->shelf, r->store, r->scope, &r->clues->sketcher, &loaded, err);
    size_t n = engram_shelf_count(r->shelf);
    if (st == ENGRAM_OK && loaded && r->shelf->n_read < n)
        engram_warn(r->observer,
                    "%zu of %zu passages are unread, and only their words can find them",
                    n - r->shelf->n_read, n);
    return st;
}

/* The lists, by part, of those signals that score without being told which passages to. */
typedef struct {
    engram_buffer scored[ENGRAM_N_SIGNALS];
    bool attends;
} findings;

static engram_status consult(engram_ranking *r, findings *f, engram_error *err)
{
    const engram_clues *clues = r->clues;
    engram_status st = ENGRAM_OK;
    if (clues->queries.n_tokens > 0 && is_by(r, ENGRAM_BY_ATTENTION)) {
        st = stock_shelf(r, err);
        f->attends = r->shelf->n_read > 0;
    }
    /* Words also nominate attention's candidates. */
    if (st == ENGRAM_OK && (is_by(r, ENGRAM_BY_WORDS) || f->attends))
        st = engram_score_words(r->store, r->scope, clues->text, &f->scored[ENGRAM_PART_WORDS],
                                &r->words_ceiling, err);
    if (st == ENGRAM_OK && clues->embedding.vector && is_by(r, ENGRAM_BY_EMBEDDING))
        st = find_nearest(r, r->embeddings, &clues->embedding, "embedding",
                          &f->scored[ENGRAM_PART_EMBEDDING], err);
    if (st == ENGRAM_OK && r->options->by == ENGRAM_BY_FINGERPRINT)
        st = find_nearest(r, r->fingerprints, &clues->fingerprint, "fingerprint",
                          &f->scored[ENGRAM_PART_FINGERPRINT], err);
    return st;
}

/* With attention, the field's rows are the shelf's. */
static engram_status make_field(engram_ranking *r, const findings *f, engram_error *err)
{
    engram_buffer ids = {0};
    const engram_listed_passage *shelved = r->shelf->passages.data;
    for (size_t i = 0; f->attends && i < engram_shelf_count(r->shelf); i++)
        engram_buffer_put(&ids, &shelved[i].id, sizeof shelved[i].id);
    for (const engram_buffer *list = f->scored; !f->attends && list < f->scored + ENGRAM_N_SIGNALS;
         list++)
        for (size_t i = 0; i < engram_n_scored(list); i++)
            engram_buffer_put(&ids, &((const engram_scored *)list->data)[i].passage,
                              sizeof(int64_t));
    if (engram_stage_is_on(r->options, ENGRAM_STAGE_HISTORY))
        engram_history_nominate(&r->history, &ids);
    engram_status st = engram_field_init(&r->field, &ids, err);
    engram_buffer_free(&ids);
    return st;
}

engram_status engram_gather_signals(engram_ranking *ranking, engram_error *err)
{
    engram_ranking *r = ranking;
    findings f = {0};
    engram_status st = consult(r, &f, err);
    if (st == ENGRAM_OK) st = make_field(r, &f, err);
    for (engram_part_kind kind = 0; kind < ENGRAM_N_SIGNALS; kind++) {
        /* No word in common is a score, and no vector is none. */
        bool words = kind == ENGRAM_PART_WORDS;
        if (st == ENGRAM_OK &&
            (words ? f.attends || is_by(r, ENGRAM_BY_WORDS) : f.scored[kind].size))
            st = engram_field_set_part(&r->field, kind, &f.scored[kind], words ? 0 : NAN, err);
        engram_buffer_free(&f.scored[kind]);
    }
    if (st == ENGRAM_OK && f.attends) st = engram_examine(r, err);
    if (!is_by(r, ENGRAM_BY_WORDS)) engram_field_drop_part(&r->field, ENGRAM_PART_WORDS);
    return st;
}
