/* Engram's reading and generating, in turns with llama.cpp's own at its default settings.
 *
 * FILE holds a JSON array of passages. Prints a record of tokens per second for each round. */
#include "tool.h"

#include "memory/prompt.h"
#include "model/internal.h"

enum { N_CELLS = 2048, MAX_ANSWER = 48, WARM_UP = 8 };

static const char request[] = "Retell all of this at length, in your own words.";

static void decode(struct llama_context *llama, engram_token *tokens, size_t n)
{
    if (llama_decode(llama, llama_batch_get_one(tokens, (int32_t)n)) != 0)
        must(engram_fail(&tool_error, ENGRAM_ERR_MODEL, "llama_decode failed"));
    llama_synchronize(llama);
}

/* Each passage alone and with no opening, which is the least work that could be called reading. */
static double llama_reads(engram *memory, struct llama_context *llama, const json_t *passages)
{
    size_t n_tokens = 0;
    double start = engram_now_ms();
    for (size_t i = 0; i < json_array_size(passages); i++) {
        engram_buffer tokens = {0};
        must(engram_prompt_tokens(memory->engine.model, "",
                                  json_string_value(json_array_get(passages, i)), SIZE_MAX, &tokens,
                                  &tool_error));
        llama_memory_clear(llama_get_memory(llama), false);
        decode(llama, tokens.data, engram_n_tokens(&tokens));
        n_tokens += engram_n_tokens(&tokens);
        engram_buffer_free(&tokens);
    }
    return 1e3 * (double)n_tokens / (engram_now_ms() - start);
}

static void add_passages(engram *memory, const json_t *passages)
{
    for (size_t i = 0; i < json_array_size(passages); i++) {
        char id[32];
        snprintf(id, sizeof id, "%zu", i);
        engram_forget(memory, id, NULL, NULL, NULL); /* with any reading from the last round */
        must(engram_add_text(memory, id, json_string_value(json_array_get(passages, i)), NULL, NULL,
                             &tool_error));
    }
}

/* All of the call: making keys, coding the KV, writing it and committing. */
static double engram_reads(engram *memory, const json_t *passages)
{
    add_passages(memory, passages);
    engram_tally tally = {.size = sizeof tally};
    double start = engram_now_ms();
    must(engram_read(memory, &tally, &tool_error));
    return 1e3 * (double)tally.n_tokens_read / (engram_now_ms() - start);
}

static double llama_generates(struct llama_context *llama, size_t n_prompt, size_t n_answer)
{
    static engram_token filler[N_CELLS];
    struct llama_sampler *sampler = llama_sampler_init_greedy();
    llama_memory_clear(llama_get_memory(llama), false);
    decode(llama, filler, n_prompt);
    engram_token token = llama_sampler_sample(sampler, llama, -1);
    double start = engram_now_ms();
    for (size_t i = 0; i < n_answer; i++) {
        decode(llama, &token, 1);
        token = llama_sampler_sample(sampler, llama, -1);
    }
    llama_sampler_free(sampler);
    return 1e3 * (double)n_answer / (engram_now_ms() - start);
}

static json_t *generate(engram *memory, struct llama_context *llama, uint32_t k)
{
    engram_search_options search = {.size = sizeof search, .k = k};
    engram_ask_options options = {
        .size = sizeof options, .search = &search, .max_tokens = MAX_ANSWER};
    engram_result *r = NULL;
    must(engram_ask(memory, request, &options, &r, &tool_error));
    size_t n_prompt = r->n_restored + r->n_evaluated, n_passes = r->n_generated - r->truncated;
    double ms = r->total_ms - r->load_ms - r->search_ms - r->first_token_ms;
    engram_result_free(r);
    return json_pack("{si sf sf}", "context", (int)n_prompt, "engram", 1e3 * (double)n_passes / ms,
                     "llama", llama_generates(llama, n_prompt, n_passes));
}

int main(int argc, char **argv)
{
    engram *memory = tool_open(argc, argv, 2, "FILE ROUNDS");
    json_t *passages = tool_load(argv[TOOL_ARGS]);
    struct llama_context_params params = llama_context_default_params();
    params.n_ctx = N_CELLS;
    params.n_threads = params.n_threads_batch = (int32_t)memory->n_threads;
    struct llama_context *llama = llama_init_from_model(memory->engine.model->llama, params);
    if (!llama) must(engram_fail_nomem(&tool_error));

    /* Neither side pays for its first touch of memory, nor Engram for studying the model. */
    llama_generates(llama, WARM_UP, 1);
    must(engram_add_text(memory, "0", "A first passage.", NULL, NULL, &tool_error));
    must(engram_read(memory, NULL, &tool_error));

    for (size_t round = 0; round < tool_number(argv[TOOL_ARGS + 1]); round++) {
        double ours = engram_reads(memory, passages), theirs = llama_reads(memory, llama, passages);
        tool_print(json_pack("{s{sf sf} so so}", "read", "engram", ours, "llama", theirs, "short",
                             generate(memory, llama, 1), "long", generate(memory, llama, 4)));
    }
    llama_free(llama);
    json_decref(passages);
    engram_close(memory);
    return 0;
}
