/* How well the model answers from a context that was made in one of four ways: "none", "reread",
 * "spliced" as `ask` does it, or "unmended", which just puts the passages' KV side by side.
 *
 * FILE holds [{"way", "replies", "passages": [{"id", "text"}], "questions": [{"text", "answer"}]}],
 * the passages best first. Without "text", a document must be a single passage. For each question,
 * prints the true answer's mean negative log-likelihood per token, and if "replies" is true, the
 * model's own reply. */
#include "tool.h"

#include "base/utf8.h"
#include "memory/lookup.h"
#include "memory/prompt.h"
#include "memory/result.h"

#include <math.h>

/* Small models tend to restate the question, so the reply is begun for them. */
static const char lead[] = "The answer is \"";

enum { MAX_REPLY = 16 };

typedef struct {
    const engram_model *model;
    engram_context *context;
    bool replies;
} subject;

static const char *text_of(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static void extend(const subject *s, const engram_token *tokens, size_t n)
{
    must(engram_context_extend(s->context, (engram_run){tokens, n}, true, &tool_error));
}

static engram_token likeliest(const subject *s)
{
    const float *logits = engram_context_logits(s->context);
    size_t best = 0;
    for (size_t i = 0; i < engram_model_n_vocab(s->model); i++)
        best = logits[i] > logits[best] ? i : best;
    return (engram_token)best;
}

static double surprise(const subject *s, const char *answer)
{
    engram_buffer tokens = {0};
    engram_model_tokenise(s->model, answer, strlen(answer), SIZE_MAX, &tokens);
    const engram_token *gold = tokens.data;
    size_t n = engram_n_tokens(&tokens);
    double sum = 0;
    for (size_t i = 0; i < n; i++) {
        if (i > 0) extend(s, &gold[i - 1], 1);
        const float *logits = engram_context_logits(s->context);
        double odds = 0;
        for (size_t j = 0; j < engram_model_n_vocab(s->model); j++)
            odds += expf(logits[j] - logits[gold[i]]);
        sum += log(odds);
    }
    engram_buffer_free(&tokens);
    return sum / (double)n;
}

static json_t *reply(const subject *s, engram_token token)
{
    engram_buffer text = {0};
    for (int n = 1; !engram_model_is_end(s->model, token); n++) {
        engram_model_spell(s->model, token, &text);
        if (n == MAX_REPLY || strchr(engram_buffer_text(&text), '"')) break;
        extend(s, &token, 1);
        token = likeliest(s);
    }
    engram_utf8_scrub(text.data, text.size);
    json_t *quoted =
        json_stringn(engram_buffer_text(&text), strcspn(engram_buffer_text(&text), "\""));
    engram_buffer_free(&text);
    return quoted;
}

static void try_question(const subject *s, const json_t *question)
{
    engram_buffer opening = {0}, closing = {0};
    must(engram_prompt_frame(s->model, false, text_of(question, "text"), &opening, &closing,
                             &tool_error));
    engram_model_tokenise(s->model, lead, strlen(lead), SIZE_MAX, &closing);

    size_t start = engram_context_position(s->context);
    extend(s, closing.data, engram_n_tokens(&closing));
    engram_token first = likeliest(s);
    double nll = surprise(s, text_of(question, "answer"));
    engram_context_rewind(s->context, start + engram_n_tokens(&closing));
    tool_print(json_pack("{sf so*}", "nll", nll, "reply", s->replies ? reply(s, first) : NULL));
    engram_context_rewind(s->context, start);
    engram_buffer_free(&opening);
    engram_buffer_free(&closing);
}

typedef struct {
    engram_question *question;
    const char *text;
} wanted;

static engram_status add_passage(const engram_stored_passage *passage, void *user,
                                 engram_error *err)
{
    const wanted *w = user;
    if (w->text && strcmp(w->text, passage->text) != 0) return ENGRAM_OK;
    return engram_result_add(w->question->result, passage, 0, err);
}

static engram_status add_document(const engram_stored_document *document, void *user,
                                  engram_error *err)
{
    const wanted *w = user;
    return engram_store_each_passage(w->question->memory->store, document->id, add_passage, user,
                                     err);
}

static void take_passages(engram_question *q, const json_t *passages)
{
    for (size_t i = 0; i < json_array_size(passages); i++) {
        const json_t *passage = json_array_get(passages, i);
        must(engram_look_up(q->memory, text_of(passage, "id"), NULL, false, add_document,
                            &(wanted){q, text_of(passage, "text")}, &tool_error));
    }
    must(engram_question_take_hits(q, &tool_error));
    if (q->result->n_hits != json_array_size(passages))
        must(engram_fail(&tool_error, ENGRAM_ERR_INVALID, "found %zu passages, not %zu",
                         q->result->n_hits, json_array_size(passages)));
}

/* Every way uses the context for answering, so that only the KV differs. */
static engram_context *make_context(engram_question *q, const char *way)
{
    engram_engine *engine = &q->memory->engine;
    engram_context *context = NULL;
    engram_buffer_truncate(&q->closing, 0);
    if (strcmp(way, "none") == 0 || strcmp(way, "reread") == 0) {
        must(engram_need_context(engine, ENGRAM_FOR_ANSWERING, engram_question_cells(q, 0),
                                 &context, &tool_error));
        engram_context_clear(context, 0);
        must(engram_context_extend(context, engram_run_of(&q->prompt), false, &tool_error));
        return context;
    }
    must(engram_question_pose(q, &context, &tool_error));
    if (strcmp(way, "unmended") == 0)
        must(engram_held_restore(engine, context, &engine->opening_kv, &q->kv, &tool_error));
    engram_question_settle(q);
    return context;
}

/* A group's questions share one context. */
static void try_group(engram *memory, const json_t *group)
{
    const json_t *questions = json_object_get(group, "questions");
    const char *way = text_of(group, "way");
    engram_question q = tool_question(memory, "?", NULL);
    if (strcmp(way, "none") != 0) take_passages(&q, json_object_get(group, "passages"));

    subject s = {memory->engine.model, make_context(&q, way),
                 json_is_true(json_object_get(group, "replies"))};
    for (size_t i = 0; i < json_array_size(questions); i++)
        try_question(&s, json_array_get(questions, i));
    tool_question_free(&q);
}

int main(int argc, char **argv)
{
    engram *memory = tool_open(argc, argv, 1, "FILE");
    json_t *groups = tool_load(argv[TOOL_ARGS]);
    for (size_t i = 0; i < json_array_size(groups); i++)
        try_group(memory, json_array_get(groups, i));
    json_decref(groups);
    engram_close(memory);
    return 0;
}
