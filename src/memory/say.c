/* engram_conversation_say(). */
#include "memory/say.h"

#include "base/clock.h"
#include "base/number.h"
#include "memory/briefing.h"
#include "memory/question.h"
#include "memory/result.h"
#include "memory/search.h"
#include "model/generate.h"
#include "text/decode.h"

#include <stdlib.h>

enum { MIN_REPLY = 32 };

size_t engram_reply_room(const engram_window *w, size_t max_tokens)
{
    return engram_min(max_tokens, w->size / 2) + engram_n_tokens(&w->frame.between);
}

static engram_status tokenise(engram_utterance *u, engram_error *err)
{
    const engram_window *w = &u->conversation->window;
    const engram_buffer *text = &u->spoken.texts[ENGRAM_MESSAGE];
    engram_model_tokenise(w->engine->model, text->data, text->size, w->size, &u->closing);
    engram_buffer_put(&u->closing, w->frame.after.data, w->frame.after.size);

    size_t n = engram_n_tokens(&u->closing);
    u->n_taken = n + engram_reply_room(w, u->options.max_tokens);
    if (engram_n_tokens(&w->sink.tokens) + n +
            engram_reply_room(w, engram_min(u->options.max_tokens, MIN_REPLY)) >
        w->size)
        return engram_fail(err, ENGRAM_ERR_LIMIT,
                           "the message and the system prompt are too long for a window of %zu "
                           "tokens",
                           w->size);
    return engram_buffer_status(&u->closing, err);
}

engram_status engram_utterance_start(engram_utterance *u, const char *message,
                                     const engram_ask_options *options, engram_error *err)
{
    engram_conversation *c = u->conversation;
    engram_status st = engram_take_ask_options(options, &u->options, err);
    if (st == ENGRAM_OK && u->options.document)
        st = engram_fail(err, ENGRAM_ERR_UNSUPPORTED,
                         "a conversation can draw on a space, but not on one whole document");
    if (st == ENGRAM_OK) st = engram_take_search_options(u->options.search, &u->search, err);
    if (st == ENGRAM_OK)
        st = engram_clean_query(c->memory, message, &u->spoken.texts[ENGRAM_MESSAGE], err);
    if (st == ENGRAM_OK) st = engram_store_check_writable(c->memory->store, err);
    if (st != ENGRAM_OK) return st;

    st = engram_conversation_prepare(c, u->options.think, err);
    return st == ENGRAM_OK ? tokenise(u, err) : st;
}

void engram_utterance_free(engram_utterance *u)
{
    engram_spoken_free(&u->spoken);
    engram_buffer_free(&u->closing);
    engram_held_list_free(&u->blocks);
    free(u->digests);
}

/* Storing the message claims its turn, so a writer that is behind is refused before any reply. */
static engram_status record_message(engram_utterance *u, engram_error *err)
{
    engram *memory = u->conversation->memory;
    engram_thread *thread = &u->conversation->thread;
    engram_stored_conversation before = thread->stored;
    engram_status st = engram_store_begin(memory->store, ENGRAM_TO_WRITE, err);
    if (st != ENGRAM_OK) return st;

    thread->stored.modified = engram_epoch_us() / 1000000;
    u->spoken.stored = (engram_stored_turn){before.n_turns + 1, thread->stored.modified};
    st = engram_store_extend_conversation(memory->store, &thread->stored, 1, err);
    if (st == ENGRAM_OK) st = engram_spoken_store(memory, thread, &u->spoken, err);
    for (size_t i = 0; st == ENGRAM_OK && i < u->result->n_hits; i++) {
        const engram_hit *hit = u->result->hits[i];
        if (strcmp(hit->space, thread->space.data) != 0)
            st = engram_store_note_recall(memory->store, thread->stored.id,
                                          engram_hit_place(hit).document, err);
    }
    st = engram_store_end(memory->store, st, err);
    if (st != ENGRAM_OK) thread->stored = before;
    u->result->turn = u->spoken.stored.number;
    return st;
}

/* What has been shown is kept, however often the caller asks to stop, unless that is to end a wait
 * for another writer. */
static engram_status record_reply(engram_utterance *u, const engram_buffer *reply,
                                  engram_error *err)
{
    engram *memory = u->conversation->memory;
    engram_status st = engram_text_normalise(engram_buffer_text(reply), reply->size,
                                             &u->spoken.texts[ENGRAM_REPLY], err);
    if (st != ENGRAM_OK) return st;
    do {
        memory->observer.cancelled = false;
        u->spoken.stored.documents[ENGRAM_REPLY] = 0;
        st = engram_store_begin(memory->store, ENGRAM_TO_WRITE, err);
        if (st != ENGRAM_OK) break;
        st = engram_spoken_store(memory, &u->conversation->thread, &u->spoken, err);
        st = engram_store_end(memory->store, st, err);
    } while (st == ENGRAM_ERR_CANCELLED);
    if (st != ENGRAM_OK) engram_error_prefix(err, "the reply was not stored");
    return st;
}

/* Evaluates what ends the turn, and keeps its KV. That is only a cache, so nothing here fails. */
static void keep_turn(engram_utterance *u, engram_context *context, const engram_reply *reply,
                      size_t first, double started)
{
    engram_window *w = &u->conversation->window;
    engram_error err;
    engram_status st = engram_window_push(w, u->conversation->thread.stored.id, &u->spoken, &err);
    if (st == ENGRAM_OK && reply->truncated)
        st = engram_context_extend(context, (engram_run){&reply->last, 1}, false, &err);
    if (st == ENGRAM_OK)
        st = engram_context_extend(context, engram_run_of(&w->frame.between), false, &err);
    if (st == ENGRAM_OK)
        st = engram_window_capture(w, context, first, engram_now_ms() - started, &err);
    if (st == ENGRAM_ERR_CANCELLED)
        w->engine->memory->observer.cancelled = false; /* the reply was over */
    else if (st != ENGRAM_OK)
        engram_warn(&w->engine->memory->observer, "%s; the turn will be evaluated again",
                    err.message);
}

/* A reply that was stopped or has failed is kept as far as it went. */
static engram_status conclude(engram_utterance *u, engram_status outcome, const engram_reply *reply,
                              engram_error *err)
{
    bool is_over = outcome == ENGRAM_OK || outcome == ENGRAM_ERR_CANCELLED;
    engram_status st = record_reply(u, &reply->text, is_over ? err : NULL);
    return is_over ? st : outcome;
}

static engram_status reply_to(engram_utterance *u, engram_context *context, double searched,
                              engram_error *err)
{
    const engram_window *w = &u->conversation->window;
    size_t first = engram_context_position(context);
    double started = engram_now_ms();
    u->result->n_evaluated += (uint32_t)engram_n_tokens(&u->closing);
    engram_status st = engram_context_extend(context, engram_run_of(&u->closing), true, err);
    if (st != ENGRAM_OK) return st;

    size_t room = w->size - engram_context_position(context) - engram_n_tokens(&w->frame.between);
    engram_sampling sampling = {engram_min(u->options.max_tokens, room), u->options.temperature,
                                u->options.seed};
    engram_reply reply = {0};
    engram_status outcome = engram_generate(context, &sampling, &reply, err);
    st = conclude(u, outcome, &reply, err);
    if (st == ENGRAM_OK && outcome == ENGRAM_OK && w->splices)
        keep_turn(u, context, &reply, first, started);
    reply.truncated |= outcome == ENGRAM_ERR_CANCELLED;
    engram_result_take_reply(u->result, &reply, searched);
    return st;
}

static engram_status reply_upstream(engram_utterance *u, const engram_ask_options *given,
                                    double searched, engram_error *err)
{
    engram_reply reply = {0};
    engram_status outcome = engram_brief_turn(u, given, &reply, err);
    engram_status st = conclude(u, outcome, &reply, err);
    reply.truncated |= outcome == ENGRAM_ERR_CANCELLED;
    engram_result_take_reply(u->result, &reply, searched);
    return st;
}

static engram_status say(engram_utterance *u, const engram_ask_options *given, engram_error *err)
{
    engram_conversation *c = u->conversation;
    engram_context *context = NULL;
    engram_status st = engram_recollect(u, err);
    double searched = engram_now_ms();
    if (st == ENGRAM_OK) st = record_message(u, err);
    if (st == ENGRAM_OK && engram_has_upstream(c->memory))
        return reply_upstream(u, given, searched, err);
    if (st == ENGRAM_OK)
        st = engram_window_context(&c->window, engram_utterance_purpose(u), &context, err);
    if (st == ENGRAM_OK) st = engram_stage_turn(u, context, err);
    if (st == ENGRAM_OK) st = reply_to(u, context, searched, err);
    if (st == ENGRAM_OK && u->blocks.n > 0)
        engram_held_keep(&c->memory->engine, u->blocks.items, u->blocks.n);
    return st;
}

engram_status engram_conversation_say(engram_conversation *conversation, const char *message,
                                      const engram_ask_options *options, engram_result **out,
                                      engram_error *err)
{
    double start = engram_now_ms();
    engram_utterance u = {.conversation = conversation, .result = engram_result_create()};
    engram_status st = u.result ? engram_enter(conversation->memory, err) : engram_fail_nomem(err);
    if (st == ENGRAM_OK) st = engram_utterance_start(&u, message, options, err);
    if (st == ENGRAM_OK) st = say(&u, options, err);
    engram_utterance_free(&u);
    return engram_deliver(conversation->memory, st, start, u.result, out);
}
