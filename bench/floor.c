/* Times the way to a first token, and straight afterwards the least that it could take: the
 * question on a context that is already live, and one memcpy() of the KV.
 *
 * DOCUMENT is as for `ask --in`; if it is empty, the question searches. Unless TOKENS is 0, only
 * that many of the question's are evaluated. */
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
    engram *memory = tool_open(argc, argv, 3, "QUESTION DOCUMENT TOKENS");
    const char *document = argv[TOOL_ARGS + 1];
    engram_ask_options options = {.size = sizeof options, .document = *document ? document : NULL};
    engram_question q = tool_question(memory, argv[TOOL_ARGS], &options);
    if (!options.document)
        must(engram_find_sources(memory, q.text.data, &q.search, q.result, &tool_error));
    must((options.document ? engram_question_take_document
                           : engram_question_take_hits)(&q, &tool_error));

    engram_context *context = NULL;
    must(engram_need_context(&memory->engine, ENGRAM_FOR_ANSWERING, engram_question_cells(&q, 0),
                             &context, &tool_error));
    size_t n_tokens = tool_number(argv[TOOL_ARGS + 2]);
    if (n_tokens > 0) engram_buffer_truncate(&q.closing, n_tokens * sizeof(engram_token));
    double start = engram_now_ms();
    must(engram_question_pose(&q, &context, &tool_error));
    double posed = engram_now_ms();
    engram_context_rewind(context, engram_n_tokens(&q.prompt));
    must(engram_context_extend(context, engram_run_of(&q.closing), true, &tool_error));
    double live = engram_now_ms() - posed;

    engram_context_rewind(context, engram_n_tokens(&q.prompt));
    tool_print(
        json_pack("{sf sf}", "first_token", posed - start, "floor", live + time_copy(context)));
    tool_question_free(&q);
    engram_close(memory);
    return 0;
}
