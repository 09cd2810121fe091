/* engram_ask(). */
#include "base/clock.h"
#include "base/number.h"
#include "memory/briefing.h"
#include "memory/question.h"
#include "memory/result.h"
#include "memory/search.h"
#include "model/generate.h"

/* A guess that spares most questions a second context. */
enum { USUAL_PASSAGE_TOKENS = 384, MAX_GUESSED_PASSAGES = 8 };

/* One context serves the search and the answer, so it is made before the passages are known. */
static engram_status make_context(engram_question *q, size_t n_more, engram_error *err)
{
    engram_context *context = NULL;
    engram_purpose purpose = q->options.reread ? ENGRAM_FOR_PREFILL : ENGRAM_FOR_ANSWERING;
    return engram_need_context(&q->memory->engine, purpose, engram_question_cells(q, n_more),
                               &context, err);
}

static engram_status find_sources(engram_question *q, engram_error *err)
{
    if (q->options.document) {
        double start = engram_now_ms();
        engram_status st = engram_question_take_document(q, err);
        q->result->search_ms = engram_now_ms() - start;
        return st == ENGRAM_OK ? make_context(q, 0, err) : st;
    }
    size_t n_guessed = engram_min(q->search.k, MAX_GUESSED_PASSAGES) * USUAL_PASSAGE_TOKENS;
    engram_status st = make_context(q, n_guessed, err);
    return st == ENGRAM_OK
               ? engram_find_sources(q->memory, q->text.data, &q->search, q->result, err)
               : st;
}

static engram_status answer(engram_question *q, engram_error *err)
{
    double start = engram_now_ms();
    engram_context *context = NULL;
    engram_status st = q->document ? ENGRAM_OK : engram_question_take_hits(q, err);
    if (st == ENGRAM_OK) st = engram_question_pose(q, &context, err);
    if (st != ENGRAM_OK) return st;

    size_t room = q->memory->engine.max_tokens - engram_context_position(context);
    engram_sampling sampling = {engram_min(q->options.max_tokens, room), q->options.temperature,
                                q->options.seed};
    engram_reply reply = {0};
    st = engram_generate(context, &sampling, &reply, err);
    engram_result_take_reply(q->result, &reply, start);
    engram_question_settle(q);
    return st;
}

static engram_status ask_here(engram_question *q, engram_error *err)
{
    engram_status st = find_sources(q, err);
    return st == ENGRAM_OK ? answer(q, err) : st;
}

/* No model is loaded but what the search needs. */
static engram_status ask_upstream(engram_question *q, const engram_ask_options *given,
                                  engram_error *err)
{
    engram_status st = q->options.document ? engram_question_take_document(q, err)
                                           : engram_find_sources(q->memory, q->text.data,
                                                                 &q->search, q->result, err);
    if (st == ENGRAM_OK) st = engram_question_sift_hits(q, err);
    if (st != ENGRAM_OK) return st;
    double start = engram_now_ms();
    engram_reply reply = {0};
    st = engram_brief_question(q->memory, q->text.data, given, q->result, &reply, err);
    engram_result_take_reply(q->result, &reply, start);
    return st;
}

engram_status engram_ask(engram *memory, const char *question, const engram_ask_options *options,
                         engram_result **out, engram_error *err)
{
    double start = engram_now_ms();
    engram_question q = {.memory = memory, .result = engram_result_create()};
    engram_status st = q.result ? engram_enter(memory, err) : engram_fail_nomem(err);
    if (st == ENGRAM_OK) st = engram_question_start(&q, question, options, err);
    if (st == ENGRAM_OK)
        st = engram_has_upstream(memory) ? ask_upstream(&q, options, err) : ask_here(&q, err);
    engram_question_free(&q);
    return engram_deliver(memory, st, start, q.result, out);
}
