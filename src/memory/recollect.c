/* Choosing what a message is to be answered beside: older turns, and passages of documents. */
#include "memory/say.h"

#include "base/number.h"
#include "base/utf8.h"
#include "memory/prompt.h"
#include "memory/result.h"
#include "memory/search.h"
#include "recall/route.h"

#include <string.h>

enum {
    SHARE = 4,           /* a search can earn one part in this many of the window */
    USUAL_MESSAGE = 128, /* tokens */
    N_BLOCKS = 32,       /* the most, unless the options say */
    N_PASSAGES = 4,
    FEW = 4,        /* blocks, among which none gets lost */
    MAX_QUERY = 600 /* bytes, from the end of a message */
};

/* A prefix has to keep its start, so its room does not depend on what is recalled. */
static size_t fit_prefix(const engram_window *w, size_t max_tokens, size_t n_taken)
{
    size_t usual = USUAL_MESSAGE + engram_reply_room(w, max_tokens);
    return engram_window_fit(w, engram_max(n_taken, usual) + w->size / SHARE);
}

size_t engram_most_hot(const engram_window *w, size_t max_tokens)
{
    return w->splices ? engram_window_fit(w, engram_reply_room(w, max_tokens))
                      : fit_prefix(w, max_tokens, 0);
}

static size_t fit(const engram_utterance *u, size_t n_recalled)
{
    const engram_window *w = &u->conversation->window;
    size_t n = engram_window_fit(w, u->n_taken + n_recalled);
    return w->splices ? n : engram_min(n, fit_prefix(w, u->options.max_tokens, u->n_taken));
}

/* Nothing that is recalled pushes out the turn that is being answered. */
static size_t most_room(const engram_utterance *u, size_t n_recalled)
{
    const engram_window *w = &u->conversation->window;
    size_t taken = u->n_taken + n_recalled + engram_n_tokens(&w->sink.tokens) +
                   engram_window_measure(w, engram_min(fit(u, 0), 1));
    return engram_min(w->size / SHARE, w->size - engram_min(taken, w->size));
}

/* After a long quotation, it is the last words that say what is wanted. */
static const char *query_of(const engram_utterance *u)
{
    const engram_buffer *text = &u->spoken.texts[ENGRAM_MESSAGE];
    const char *query = text->data;
    return query + engram_utf8_whole(query, text->size - engram_min(text->size, MAX_QUERY));
}

/* The first document of the oldest of n hot turns. Documents' ids rise with time. */
static int64_t first_hot(const engram_window *w, size_t n)
{
    return n > 0 ? engram_window_turn(w, n - 1)->kv.entry.document : INT64_MAX;
}

/* Leaves the best hits that fit the room, and adds their tokens to *n_recalled.
 *
 * Hits from the document `hot` on are in the window already, and are dropped if nothing older is
 * worth recalling. Otherwise they come again, after it, so that they still have the last word. */
static engram_status winnow(const engram_utterance *u, engram_result *found, size_t room, size_t k,
                            int64_t hot, size_t *n_recalled, engram_error *err)
{
    const engram_model *model = u->conversation->memory->engine.model;
    double best = found->n_hits > 0 ? found->hits[0]->score : 0;
    engram_buffer tokens = {0};
    engram_status st = ENGRAM_OK;
    bool any_old = false;
    for (size_t i = 0; st == ENGRAM_OK && i < found->n_hits;) {
        const engram_hit *hit = found->hits[i];
        size_t before = tokens.size;
        bool wanted = i < k && (i == 0 || engram_route_admits(hit->score, best)) &&
                      !engram_result_repeats(found, i);
        if (wanted) st = engram_prompt_tokens(model, hit->title, hit->text, SIZE_MAX, &tokens, err);
        if (wanted && engram_n_tokens(&tokens) <= room) {
            any_old |= engram_hit_place(hit).document < hot;
            i++;
        } else {
            engram_buffer_truncate(&tokens, before);
            engram_result_remove(found, i);
        }
    }
    while (!any_old && found->n_hits > 0) engram_result_remove(found, 0);
    if (any_old) *n_recalled += engram_n_tokens(&tokens);
    engram_buffer_free(&tokens);
    return st;
}

static engram_status recall_documents(engram_utterance *u, size_t *n_recalled, engram_error *err)
{
    engram_search_options options = u->search;
    if (options.k == 0) options.k = N_PASSAGES;
    engram_status st = engram_find(u->conversation->memory, query_of(u), &options, u->result, err);
    size_t room = engram_route_room(u->result->probability, most_room(u, 0));
    if (st == ENGRAM_OK) st = winnow(u, u->result, room, options.k, INT64_MAX, n_recalled, err);
    engram_result_reverse(u->result); /* a model heeds most what it read last */
    return st;
}

static bool shares_title(const engram_result *found, const engram_hit *hit, size_t n_last)
{
    for (size_t i = found->n_hits - n_last; i < found->n_hits; i++)
        if (strcmp(found->hits[i]->title, hit->title) == 0) return true;
    return false;
}

/* In order of time, but a small model heeds only the end of a long list, so the best hits move
 * there. They take along what may correct them: hot hits, and later ones of the same day and
 * speaker, whose dates could not show that they are later. */
static void arrange(engram_result *found, int64_t hot)
{
    double best = found->n_hits > 0 ? found->hits[0]->score : 0;
    engram_result_sort_by_place(found);
    if (found->n_hits <= FEW) return;
    for (size_t i = 0, n_moved = 0; i + n_moved < found->n_hits;) {
        const engram_hit *hit = found->hits[i];
        if (engram_route_leads(hit->score, best) || engram_hit_place(hit).document >= hot ||
            shares_title(found, hit, n_moved)) {
            engram_result_move_to_end(found, i);
            n_moved++;
        } else {
            i++;
        }
    }
}

static void swap_shelves(engram_conversation *c)
{
    engram_shelf handles = c->memory->shelf;
    c->memory->shelf = c->shelf;
    c->shelf = handles;
}

static engram_status recall_turns(engram_utterance *u, size_t *n_recalled, engram_error *err)
{
    engram_conversation *c = u->conversation;
    engram_result *found = engram_result_create();
    if (!found) return engram_fail_nomem(err);
    engram_search_options options = u->search;
    options.space = c->thread.space.data;
    options.n_where = 0;
    options.k = (uint32_t)engram_max(u->search.k, N_BLOCKS);
    swap_shelves(c);
    engram_status st = engram_find(c->memory, query_of(u), &options, found, err);
    swap_shelves(c);

    size_t room = engram_route_room(found->probability, most_room(u, *n_recalled));
    int64_t hot = first_hot(&c->window, fit(u, *n_recalled + room));
    if (st == ENGRAM_OK)
        st = winnow(u, found, room, u->search.k ? u->search.k : N_BLOCKS, hot, n_recalled, err);
    arrange(found, hot);
    if (st == ENGRAM_OK) st = engram_result_absorb(u->result, found, err);
    engram_result_free(found);
    return st;
}

engram_status engram_recollect(engram_utterance *u, engram_error *err)
{
    const engram_window *w = &u->conversation->window;
    size_t n_recalled = 0;
    engram_status st = ENGRAM_OK;
    if (u->search.space || u->search.n_where > 0) st = recall_documents(u, &n_recalled, err);
    if (st == ENGRAM_OK && !(w->whole && fit(u, n_recalled) == engram_window_count(w)))
        st = recall_turns(u, &n_recalled, err);
    u->n_hot = fit(u, n_recalled);
    return st;
}
