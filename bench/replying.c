/* Replies in a conversation, to which nothing is added.
 *
 * FILE holds [{"session", "window", "message"}]. The window is shared out as `chat` does it, within
 * any "budget" of tokens for turns and blocks, unless
 * a job gives "hot", a number of turns, and "blocks", the ids of messages. For each job, prints
 * what was recalled; with "gold", that reply's mean negative log-likelihood per token, after
 * "lead"; and with "max_tokens", the model's own reply and the time to its first token. */
#include "tool.h"

#include "memory/lookup.h"
#include "memory/result.h"
#include "memory/say.h"
#include "model/generate.h"
#include "model/logits.h"

#include <math.h>

static const char *text_of(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static size_t count_of(const json_t *object, const char *key)
{
    return (size_t)json_integer_value(json_object_get(object, key));
}

static engram_status add_hit(const engram_stored_passage *passage, void *result, engram_error *err)
{
    return engram_result_add(result, passage, 0, err);
}

static engram_status add_message(const engram_stored_document *document, void *user,
                                 engram_error *err)
{
    engram_utterance *u = user;
    return engram_store_each_passage(u->conversation->memory->store, document->id, add_hit,
                                     u->result, err);
}

static void route(engram_utterance *u, const json_t *job)
{
    const json_t *blocks = json_object_get(job, "blocks");
    engram_conversation *c = u->conversation;
    if (!blocks) {
        size_t size = c->window.size, budget = count_of(job, "budget");
        if (budget) c->window.size = engram_n_tokens(&c->window.sink.tokens) + u->n_taken + budget;
        must(engram_recollect(u, &tool_error));
        c->window.size = size;
        return;
    }
    for (size_t i = 0; i < json_array_size(blocks); i++)
        must(engram_look_up(c->memory, json_string_value(json_array_get(blocks, i)),
                            c->thread.space.data, false, add_message, u, &tool_error));
    u->n_hot = count_of(job, "hot");
    if (u->n_hot > engram_window_count(&c->window))
        must(engram_fail(&tool_error, ENGRAM_ERR_LIMIT, "the window has fewer turns than that"));
}

typedef struct {
    const engram_token *tokens;
    size_t n_vocab;
    double sum;
} judge;

static void add_surprise(size_t index, const float *logits, void *user)
{
    judge *j = user;
    double odds = 0;
    for (size_t i = 0; i < j->n_vocab; i++) odds += expf(logits[i] - logits[j->tokens[index + 1]]);
    j->sum += log(odds);
}

static double surprise(engram_utterance *u, const json_t *job)
{
    engram_window *w = &u->conversation->window;
    const engram_model *model = w->engine->model;
    const char *lead = text_of(job, "lead"), *gold = text_of(job, "gold");
    engram_buffer all = {0};
    engram_buffer_put(&all, u->closing.data, u->closing.size);
    engram_model_tokenise(model, lead, strlen(lead), SIZE_MAX, &all);
    size_t first = engram_n_tokens(&all);
    engram_model_tokenise(model, gold, strlen(gold), SIZE_MAX, &all);
    size_t end = engram_n_tokens(&all);

    engram_context *context = NULL;
    judge j = {(const engram_token *)all.data + first - 1, engram_model_n_vocab(model)};
    must(engram_window_context(w, ENGRAM_FOR_READING, &context, &tool_error));
    must(engram_stage_turn(u, context, &tool_error));
    must(engram_context_extend(context, (engram_run){all.data, first - 1}, false, &tool_error));
    must(engram_context_predict(context, (engram_run){j.tokens, end - first}, add_surprise, &j,
                                &tool_error));
    engram_buffer_free(&all);
    return j.sum / (double)(end - first);
}

static void add_reply(engram_utterance *u, json_t *record)
{
    engram_context *context = NULL;
    engram_reply reply = {0};
    must(engram_window_context(&u->conversation->window, engram_utterance_purpose(u), &context,
                               &tool_error));
    double start = engram_now_ms();
    must(engram_stage_turn(u, context, &tool_error));
    must(engram_context_extend(context, engram_run_of(&u->closing), true, &tool_error));
    must(engram_generate(context, &(engram_sampling){u->options.max_tokens}, &reply, &tool_error));
    json_object_set_new(record, "reply", json_string(engram_buffer_text(&reply.text)));
    json_object_set_new(record, "first_token", json_real(reply.first_token_at - start));
    engram_buffer_free(&reply.text);
}

static void run_job(engram_conversation *c, const json_t *job)
{
    size_t max_tokens = count_of(job, "max_tokens");
    engram_ask_options options = {sizeof options,
                                  .reread = json_is_true(json_object_get(job, "reread")),
                                  .max_tokens = (uint32_t)(max_tokens ? max_tokens : 64)};
    engram_utterance u = {c, .result = engram_result_create()};
    must(engram_utterance_start(&u, text_of(job, "message"), &options, &tool_error));
    route(&u, job);

    json_t *ids = json_array();
    for (size_t i = 0; i < u.result->n_hits; i++)
        json_array_append_new(ids, json_string(u.result->hits[i]->id));
    json_t *record = json_pack("{so sf sI}", "recalled", ids, "probability", u.result->probability,
                               "hot", (json_int_t)u.n_hot);
    if (max_tokens > 0 || json_object_get(job, "gold"))
        must(engram_window_warm(&c->window, u.n_hot, &tool_error));
    if (max_tokens > 0)
        add_reply(&u, record);
    else if (json_object_get(job, "gold"))
        json_object_set_new(record, "nll", json_real(surprise(&u, job)));
    json_object_set_new(record, "tokens", json_integer(u.result->n_recalled));
    tool_print(record);
    engram_result_free(u.result);
    engram_utterance_free(&u);
}

int main(int argc, char **argv)
{
    engram *memory = tool_open(argc, argv, 1, "FILE");
    json_t *jobs = tool_load(argv[TOOL_ARGS]);
    engram_conversation *c = NULL;
    for (size_t i = 0; i < json_array_size(jobs); i++) {
        const json_t *job = json_array_get(jobs, i);
        engram_conversation_options options = {sizeof options, .window = count_of(job, "window")};
        if (!c || c->window_asked != options.window ||
            strcmp(c->thread.stored.name, text_of(job, "session")) != 0) {
            engram_conversation_close(c);
            must(engram_conversation_open(memory, text_of(job, "session"), &options, &c,
                                          &tool_error));
        }
        run_job(c, job);
    }
    engram_conversation_close(c);
    json_decref(jobs);
    engram_close(memory);
    return 0;
}
