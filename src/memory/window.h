/* The hot tier: a conversation's sink and latest turns, whose KV is kept as the model left it.
 *
 * Where KV can be spliced, each turn is a piece of its own, with RoPE undone. The window then
 * slides by putting the pieces together afresh, so no stored key is ever turned twice. Any other
 * model's window is a prefix, which is evaluated again whenever its start moves. */
#ifndef ENGRAM_MEMORY_WINDOW_H
#define ENGRAM_MEMORY_WINDOW_H

#include "memory/turns.h"

typedef struct {
    engram_stored_turn turn;
    engram_buffer tokens; /* from the message up to where the next one starts */
    engram_held kv;       /* never of more tokens than those */
} engram_hot;

/* Start from {0}, and set the first two. */
typedef struct {
    engram_engine *engine;
    size_t size; /* in tokens: of all that a turn has in the context, its reply too */

    bool tested, splices;
    engram_dialogue frame;
    engram_hot sink;
    engram_buffer turns; /* of engram_hot, the latest first */
    bool whole;          /* the conversation has no others */
} engram_window;

static inline size_t engram_window_count(const engram_window *w)
{
    return w->turns.size / sizeof(engram_hot);
}

/* 0 is the latest. */
static inline engram_hot *engram_window_turn(const engram_window *w, size_t age)
{
    return (engram_hot *)w->turns.data + age;
}

/* ---- window.c: the turns ---- */

/* Takes as many of the latest turns as could ever fit, and holds on to the KV of those it had. */
engram_status engram_window_load(engram_window *w, const engram_thread *thread, bool think,
                                 engram_error *err);

/* Makes a turn the latest. It has no KV yet. */
engram_status engram_window_push(engram_window *w, int64_t conversation,
                                 const engram_spoken *spoken, engram_error *err);

/* The tokens of the latest n turns. */
size_t engram_window_measure(const engram_window *w, size_t n);

/* How many turns to have hot beside the sink, if n_taken tokens are needed for other things. */
size_t engram_window_fit(const engram_window *w, size_t n_taken);

void engram_window_free(engram_window *w);

/* ---- window_kv.c: their KV ---- */

/* Borrows a context as large as the window, and finds out whether its KV can be spliced. */
engram_status engram_window_context(engram_window *w, engram_purpose purpose, engram_context **out,
                                    engram_error *err);

/* Makes and stores whatever KV the sink and the latest n turns lack. */
engram_status engram_window_warm(engram_window *w, size_t n, engram_error *err);

/* Replaces a context's contents with the sink and the latest n turns, and then with `blocks`, which
 * is empty unless the window splices. Counts the tokens of the first two in the result. */
engram_status engram_window_restore(engram_window *w, size_t n, const engram_held_list *blocks,
                                    engram_context *context, engram_result *result,
                                    engram_error *err);

/* Takes the latest turn's KV from a context, where it starts at `first` and took cost_ms. KV that
 * cannot be had from there is left to engram_window_warm(). */
engram_status engram_window_capture(engram_window *w, engram_context *context, size_t first,
                                    double cost_ms, engram_error *err);

/* Removes the stored KV of the turns that have left the window for good. */
void engram_window_release(engram_window *w, int64_t conversation);

#endif
