#include "memory/window.h"

#include "base/number.h"

enum { PAGE = 32 }; /* turns that are listed at once */

static void free_hot(engram_hot *hot)
{
    engram_buffer_free(&hot->tokens);
    engram_held_free(&hot->kv);
}

static void free_turns(engram_buffer *turns)
{
    for (size_t i = 0; i < turns->size / sizeof(engram_hot); i++)
        free_hot((engram_hot *)turns->data + i);
    engram_buffer_free(turns);
}

void engram_window_free(engram_window *w)
{
    engram_dialogue_free(&w->frame);
    free_hot(&w->sink);
    free_turns(&w->turns);
}

/* A turn's KV depends on what was recalled beside it, so it is not that of any sequence of tokens.
 * It is named by its place, and its tokens only tell it from an earlier text of the same turn. */
static void name_kv(const engram_window *w, int64_t conversation, engram_hot *hot)
{
    const engram_digest *maker = &w->engine->maker;
    engram_buffer place = {0};
    engram_buffer_puts(&place, "turn");
    engram_buffer_put_u64(&place, (uint64_t)conversation);
    engram_buffer_put_u64(&place, hot->turn.number);
    engram_digest key = engram_digest_chain(maker, place.data, place.size);
    hot->kv.entry = (engram_kv_entry){
        .key = engram_digest_chain(&key, hot->tokens.data, hot->tokens.size),
        .maker = *maker,
        .document = hot->turn.documents[hot->turn.documents[ENGRAM_MESSAGE] == 0],
    };
    hot->tokens.failed |= place.failed;
    engram_buffer_free(&place);
}

static void tokenise(const engram_window *w, int64_t conversation, const engram_spoken *spoken,
                     engram_hot *out)
{
    const engram_buffer *ends[ENGRAM_N_ROLES] = {&w->frame.after, &w->frame.between};
    *out = (engram_hot){spoken->stored};
    for (size_t role = 0; role < ENGRAM_N_ROLES; role++) {
        const engram_buffer *text = &spoken->texts[role];
        engram_model_tokenise(w->engine->model, text->data, text->size, w->size, &out->tokens);
        engram_buffer_put(&out->tokens, ends[role]->data, ends[role]->size);
    }
    name_kv(w, conversation, out);
}

/* Takes over the turn, as the oldest. */
static engram_status append(engram_window *w, engram_hot *hot, engram_error *err)
{
    if (!hot->tokens.failed) engram_buffer_put(&w->turns, hot, sizeof *hot);
    if (!hot->tokens.failed && !w->turns.failed) return ENGRAM_OK;
    free_hot(hot);
    return engram_fail_nomem(err);
}

engram_status engram_window_push(engram_window *w, int64_t conversation,
                                 const engram_spoken *spoken, engram_error *err)
{
    engram_hot hot;
    tokenise(w, conversation, spoken, &hot);
    engram_status st = append(w, &hot, err);
    if (st != ENGRAM_OK) return st;
    memmove(engram_window_turn(w, 1), w->turns.data, w->turns.size - sizeof hot);
    *engram_window_turn(w, 0) = hot;
    return ENGRAM_OK;
}

static void inherit_kv(engram_hot *heir, engram_hot *old, size_t n_old)
{
    for (size_t i = 0; i < n_old; i++) {
        if (!engram_digest_equal(&old[i].kv.entry.key, &heir->kv.entry.key)) continue;
        heir->kv = old[i].kv;
        old[i].kv = (engram_held){0};
    }
}

size_t engram_window_measure(const engram_window *w, size_t n)
{
    size_t sum = 0;
    for (size_t age = 0; age < n; age++)
        sum += engram_n_tokens(&engram_window_turn(w, age)->tokens);
    return sum;
}

static bool is_full(const engram_window *w)
{
    return engram_window_measure(w, engram_window_count(w)) > w->size;
}

static engram_status take_page(engram_window *w, int64_t conversation, uint64_t last,
                               const engram_buffer *old, engram_error *err)
{
    engram_store *store = w->engine->memory->store;
    engram_buffer page = {0};
    engram_status st = engram_store_list_turns(store, conversation,
                                               last - engram_min(last, PAGE) + 1, last, &page, err);
    for (size_t i = page.size / sizeof(engram_stored_turn); st == ENGRAM_OK && i-- > 0;) {
        engram_spoken spoken = {((const engram_stored_turn *)page.data)[i]};
        st = engram_spoken_load(store, &spoken, err);
        if (st == ENGRAM_OK) {
            engram_hot hot;
            tokenise(w, conversation, &spoken, &hot);
            inherit_kv(&hot, old->data, old->size / sizeof hot);
            st = append(w, &hot, err);
        }
        engram_spoken_free(&spoken);
        if (is_full(w)) break;
    }
    engram_buffer_free(&page);
    return st;
}

static engram_status take_turns(engram_window *w, const engram_stored_conversation *conversation,
                                engram_error *err)
{
    engram_store *store = w->engine->memory->store;
    engram_status st = engram_store_begin(store, ENGRAM_TO_READ, err);
    if (st != ENGRAM_OK) return st;
    engram_buffer old = w->turns;
    w->turns = (engram_buffer){0};
    for (uint64_t last = conversation->n_turns; st == ENGRAM_OK && last > 0 && !is_full(w);
         last -= engram_min(last, PAGE))
        st = take_page(w, conversation->id, last, &old, err);
    w->whole = !is_full(w);
    free_turns(&old);
    return engram_store_end(store, st, err);
}

engram_status engram_window_load(engram_window *w, const engram_thread *thread, bool think,
                                 engram_error *err)
{
    engram_dialogue_free(&w->frame);
    engram_status st =
        engram_model_dialogue(w->engine->model, thread->stored.system, think, &w->frame, err);
    if (st != ENGRAM_OK) return st;

    engram_hot sink = {0};
    engram_buffer_put(&sink.tokens, w->frame.before.data, w->frame.before.size);
    name_kv(w, 0, &sink);
    inherit_kv(&sink, &w->sink, 1);
    free_hot(&w->sink);
    w->sink = sink;
    return sink.tokens.failed ? engram_fail_nomem(err) : take_turns(w, &thread->stored, err);
}

/* Of n turns, those from the roundest number on that leaves at least half of them. A prefix then
 * keeps its start for many turns, and every process agrees on it. */
static size_t steady(const engram_window *w, size_t n)
{
    size_t best = n;
    for (size_t fewer = n; fewer > n / 2; fewer--)
        if (__builtin_ctzll(engram_window_turn(w, fewer - 1)->turn.number) >
            __builtin_ctzll(engram_window_turn(w, best - 1)->turn.number))
            best = fewer;
    return best;
}

size_t engram_window_fit(const engram_window *w, size_t n_taken)
{
    size_t n = 0, sum = n_taken + engram_n_tokens(&w->sink.tokens);
    for (; n < engram_window_count(w); n++) {
        sum += engram_n_tokens(&engram_window_turn(w, n)->tokens);
        if (sum > w->size) return w->splices ? n : steady(w, n);
    }
    return n;
}
