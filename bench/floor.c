/* The least that a first token could take: the question on a context that is already live, and one
 * memcpy() of the KV. Also times the real path for a "question" of a single token.
 *
 * DOCUMENT is as for `ask --in`; if it is empty, the question searches. */
#include "tool.h"

#include "memory/search.h"

#include <math.h>

enum { ROUNDS = 5 };

static double time_copy(engram_context *context)
{
    engram_state from, to;
    must(engram_context_save(context, 0, &from, &tool_error));
    must(engram_context_save(context, 0, &to, &tool_error));
    double best = INFINITY;
    for (int i = 0; i < ROUNDS; i++) {
        double start = engram_now_ms();
        memcpy(to.bytes, from.bytes, from.size);
        best = fmin(best, engram_now_ms() - start);
    }
    engram_state_free(&from);
    engram_state_free(&to);
    return best;
}

int main(int argc, char **argv)
{
    engram *memory = tool_open(argc, argv, 2, "QUESTION DOCUMENT");
    const char *document = argv[TOOL_ARGS + 1];
    engram_ask_options options = {.size = sizeof options, .document = *document ? document : NULL};
    engram_question q = tool_question(memory, argv[TOOL_ARGS], &options);
    if (!options.document) must(engram_find(memory, q.text.data, &q.search, q.result, &tool_error));
    must((options.document ? engram_question_take_document
                           : engram_question_take_hits)(&q, &tool_error));

    engram_context *context = NULL;
    must(engram_need_context(memory, ENGRAM_FOR_ANSWERING, engram_question_cells(&q, 0), &context,
                             &tool_error));
    engram_run question = engram_run_of(&q.closing);
    q.closing.size = sizeof(engram_token);
    double start = engram_now_ms();
    must(engram_question_pose(&q, &context, &tool_error));
    double one_token = engram_now_ms() - start;

    double live = INFINITY; /* the second pass finds everything warm */
    for (int i = 0; i < 2; i++) {
        engram_context_rewind(context, engram_n_tokens(&q.prompt));
        start = engram_now_ms();
        must(engram_context_extend(context, question, true, &tool_error));
        live = fmin(live, engram_now_ms() - start);
    }
    engram_context_rewind(context, engram_n_tokens(&q.prompt));
    tool_print(
        json_pack("{sf sf sf}", "live", live, "copy", time_copy(context), "one_token", one_token));
    tool_question_free(&q);
    engram_close(memory);
    return 0;
}
