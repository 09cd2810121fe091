/* How well the model answers with no context, with passages spliced, and with the same ones reread.
 *
 * FILE holds [{"documents": [id], "questions": [{"text", "answer"}]}], the documents best first.
 * For each question and way, prints the true answer's mean negative log-likelihood per token, and
 * the model's own reply. */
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
} subject;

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
            odds += exp((double)logits[j] - logits[gold[i]]);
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

static void try_question(const subject *s, const char *way, const json_t *question)
{
    engram_buffer opening = {0}, closing = {0};
    const char *text = json_string_value(json_object_get(question, "text"));
    const char *answer = json_string_value(json_object_get(question, "answer"));
    must(engram_prompt_frame(s->model, false, text, &opening, &closing, &tool_error));
    engram_model_tokenise(s->model, lead, strlen(lead), SIZE_MAX, &closing);

    size_t start = engram_context_position(s->context);
    extend(s, closing.data, engram_n_tokens(&closing));
    engram_token first = likeliest(s);
    double nll = surprise(s, answer);
    engram_context_rewind(s->context, start + engram_n_tokens(&closing));
    tool_print(json_pack("{ss ss sf so}", "way", way, "answer", answer, "nll", nll, "reply",
                         reply(s, first)));
    engram_context_rewind(s->context, start);
    engram_buffer_free(&opening);
    engram_buffer_free(&closing);
}

static engram_status add_passage(const engram_stored_passage *passage, void *result,
                                 engram_error *err)
{
    return engram_result_add(result, passage, 0, err);
}

static engram_status add_document(const engram_stored_document *document, void *user,
                                  engram_error *err)
{
    engram_question *q = user;
    return engram_store_each_passage(q->memory->store, document->id, add_passage, q->result, err);
}

/* A group's questions share one context, which is made as `ask` makes it. */
static void try_group(engram *memory, const char *way, const json_t *group)
{
    const json_t *documents = json_object_get(group, "documents");
    const json_t *questions = json_object_get(group, "questions");
    engram_ask_options options = {.size = sizeof options, .reread = strcmp(way, "spliced") != 0};
    engram_question q = tool_question(memory, "?", &options);
    if (strcmp(way, "none") != 0) {
        for (size_t i = 0; i < json_array_size(documents); i++)
            must(engram_look_up(memory, json_string_value(json_array_get(documents, i)), NULL,
                                false, add_document, &q, &tool_error));
        must(engram_question_take_hits(&q, &tool_error));
    }

    subject s = {.model = memory->engine.model};
    engram_buffer_truncate(&q.closing, 0);
    must(engram_question_pose(&q, &s.context, &tool_error));
    for (size_t i = 0; i < json_array_size(questions); i++)
        try_question(&s, way, json_array_get(questions, i));
    tool_question_free(&q);
}

int main(int argc, char **argv)
{
    static const char *const ways[] = {"none", "spliced", "reread"};
    engram *memory = tool_open(argc, argv, 1, "FILE");
    json_t *groups = tool_load(argv[TOOL_ARGS]);
    for (size_t i = 0; i < json_array_size(groups); i++)
        for (size_t way = 0; way < ENGRAM_COUNT(ways); way++)
            try_group(memory, ways[way], json_array_get(groups, i));
    json_decref(groups);
    engram_close(memory);
    return 0;
}
