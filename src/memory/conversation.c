/* Opening a conversation, adding turns to it, and its idle time. */
#include "memory/conversation.h"

#include "base/clock.h"
#include "base/number.h"
#include "memory/cool.h"
#include "memory/question.h"
#include "memory/read.h"
#include "memory/say.h"
#include "text/decode.h"

#include <stdlib.h>

enum { DEFAULT_WINDOW = 4096 };
enum { BLOCKS_PER_REST = 16 }; /* more than a turn makes, and few enough for a pipe to wait for */

ENGRAM_ENDS_WITH(engram_conversation_options, window);
ENGRAM_ENDS_WITH(engram_turn, number);

static engram_status start(engram_conversation *c, const char *name,
                           const engram_conversation_options *given, engram_error *err)
{
    engram_conversation_options o;
    engram_status st = engram_take_options(&o, sizeof o, given, err);
    if (st == ENGRAM_OK) st = engram_need_store(c->memory, true, err);
    if (st == ENGRAM_OK) st = engram_thread_find(c->memory, name, &c->thread, err);
    if (st == ENGRAM_OK && o.system && strlen(o.system) > c->memory->max_query_bytes)
        st = engram_fail(err, ENGRAM_ERR_LIMIT, "the system prompt is over the limit of %llu bytes",
                         (unsigned long long)c->memory->max_query_bytes);
    if (st == ENGRAM_OK && o.system) st = engram_thread_set_system(&c->thread, o.system, err);
    c->window_asked = o.window;
    c->window.engine = &c->memory->engine;
    return st;
}

engram_status engram_conversation_open(engram *memory, const char *name,
                                       const engram_conversation_options *options,
                                       engram_conversation **out, engram_error *err)
{
    engram_conversation *c = calloc(1, sizeof *c);
    engram_status st = c ? engram_enter(memory, err) : engram_fail_nomem(err);
    if (c) c->memory = memory;
    if (st == ENGRAM_OK) st = start(c, name, options, err);
    if (st != ENGRAM_OK) engram_conversation_close(c);
    *out = st == ENGRAM_OK ? c : NULL;
    return engram_leave(memory, st, NULL);
}

void engram_conversation_close(engram_conversation *conversation)
{
    if (!conversation) return;
    engram_window_free(&conversation->window);
    engram_shelf_free(&conversation->shelf);
    engram_thread_free(&conversation->thread);
    free(conversation);
}

const engram_conversation_info *engram_conversation_describe(engram_conversation *conversation)
{
    const engram_stored_conversation *stored = &conversation->thread.stored;
    conversation->info =
        (engram_conversation_info){stored->name, stored->system, stored->n_turns, stored->modified};
    return &conversation->info;
}

engram_status engram_conversation_prepare(engram_conversation *c, bool think, engram_error *err)
{
    engram_window *w = &c->window;
    engram_status st = engram_need_model(w->engine, err);
    if (st != ENGRAM_OK) return st;
    if (w->size == 0) {
        w->size =
            engram_min(c->window_asked ? c->window_asked : DEFAULT_WINDOW, w->engine->max_tokens);
        if (w->size < c->window_asked)
            engram_warn(&c->memory->observer,
                        "the context ends at %zu tokens, so the window does too", w->size);
    }
    engram_context *context = NULL;
    if (!w->tested) st = engram_window_context(w, ENGRAM_FOR_ANSWERING, &context, err);
    return st == ENGRAM_OK ? engram_window_load(w, &c->thread, think, err) : st;
}

static engram_status take_text(const engram *memory, const char *text, engram_buffer *out,
                               engram_error *err)
{
    size_t n = text ? strlen(text) : 0;
    if (n > memory->max_document_bytes)
        return engram_fail(err, ENGRAM_ERR_LIMIT, "larger than the limit of %llu bytes",
                           (unsigned long long)memory->max_document_bytes);
    return n > 0 && text[strspn(text, " \t\r\n")] != '\0' ? engram_text_normalise(text, n, out, err)
                                                          : ENGRAM_OK;
}

static engram_status append_turn(engram_conversation *c, const engram_turn *given, uint64_t number,
                                 engram_error *err)
{
    engram_turn turn;
    engram_spoken spoken = {{number}};
    engram_buffer *texts = spoken.texts;
    engram_status st = engram_take_options(&turn, sizeof turn, given, err);
    if (st == ENGRAM_OK) st = take_text(c->memory, turn.message, &texts[ENGRAM_MESSAGE], err);
    if (st == ENGRAM_OK) st = take_text(c->memory, turn.reply, &texts[ENGRAM_REPLY], err);
    if (st == ENGRAM_OK && texts[ENGRAM_MESSAGE].size + texts[ENGRAM_REPLY].size == 0)
        st = engram_fail(err, ENGRAM_ERR_INVALID, "it has neither a message nor a reply");
    if (st == ENGRAM_ERR_INVALID || st == ENGRAM_ERR_LIMIT)
        engram_error_prefix(err, "turn %llu", (unsigned long long)number);
    spoken.stored.time = turn.time ? turn.time : c->thread.stored.modified;
    if (st == ENGRAM_OK) st = engram_spoken_store(c->memory, &c->thread, &spoken, err);
    engram_spoken_free(&spoken);
    return st;
}

engram_status engram_conversation_append(engram_conversation *conversation,
                                         const engram_turn *const *turns, size_t n_turns,
                                         engram_error *err)
{
    engram *memory = conversation->memory;
    engram_stored_conversation *stored = &conversation->thread.stored, before = *stored;
    engram_status st = engram_enter(memory, err);
    if (st == ENGRAM_OK) st = engram_store_begin(memory->store, ENGRAM_TO_WRITE, err);
    if (st != ENGRAM_OK) return engram_leave(memory, st, NULL);

    stored->modified = engram_epoch_us() / 1000000;
    st = engram_store_extend_conversation(memory->store, stored, n_turns, err);
    for (size_t i = 0; st == ENGRAM_OK && i < n_turns; i++)
        st = append_turn(conversation, turns[i], before.n_turns + i + 1, err);
    st = engram_store_end(memory->store, st, err);
    if (st != ENGRAM_OK) *stored = before;
    return engram_leave(memory, st, NULL);
}

engram_status engram_conversation_rest(engram_conversation *conversation,
                                       const engram_ask_options *next, engram_tally *tally,
                                       engram_error *err)
{
    engram_conversation *c = conversation;
    engram_ask_options o;
    engram_status st = engram_enter(c->memory, err);
    if (st == ENGRAM_OK) st = engram_tally_check(tally, err);
    if (st == ENGRAM_OK) st = engram_take_ask_options(next, &o, err);
    if (st == ENGRAM_OK) st = engram_conversation_prepare(c, o.think, err);
    if (st == ENGRAM_OK && !engram_has_upstream(c->memory))
        st = engram_window_warm(&c->window, engram_most_hot(&c->window, o.max_tokens), err);
    if (st == ENGRAM_OK) engram_window_release(&c->window, c->thread.stored.id);
    if (st == ENGRAM_OK) st = engram_read_space(c->memory, c->thread.space.data, err);
    if (st == ENGRAM_OK) st = engram_cool(c->memory, BLOCKS_PER_REST, err);
    return engram_leave(c->memory, st, tally);
}
