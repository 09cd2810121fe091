/* Engram's reading and generating, in turns with llama.cpp's own at its default settings.
 *
 * FILE holds a JSON array of passages. Prints a record of tokens per second for each round. */
#include "tool.h"

#include "memory/prompt.h"
#include "model/internal.h"

enum { N_CELLS = 2048, MAX_ANSWER = 32 };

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

static struct llama_context *default_context(const engram *memory)
{
    struct llama_context_params params = llama_context_default_params();
    params.n_ctx = N_CELLS;
    params.n_threads = params.n_threads_batch = (int32_t)memory->n_threads;
    struct llama_context *llama = llama_init_from_model(memory->engine.model->llama, params);
    if (!llama) must(engram_fail_nomem(&tool_error));
    return llama;
}

static void report(json_t *job, double ours, double theirs)
{
    tool_print(json_pack("{so sf sf}", "job", job, "engram", ours, "llama", theirs));
}

static void compare_reading(engram *memory, const json_t *passages, size_t n_rounds)
{
    /* Neither side pays for its first touch of the weights, nor Engram for studying the model. */
    struct llama_context *llama = default_context(memory);
    must(engram_add_text(memory, "0", "A first passage.", NULL, NULL, &tool_error));
    must(engram_read(memory, NULL, &tool_error));
    for (size_t round = 0; round < n_rounds; round++) {
        double ours = engram_reads(memory, passages);
        report(json_string("Reading"), ours, llama_reads(memory, llama, passages));
    }
    llama_free(llama);
}

/* Continues from the first n_prompt tokens of the context. */
static double llama_generates(struct llama_context *llama, size_t n_prompt, size_t n_passes)
{
    struct llama_sampler *sampler = llama_sampler_init_greedy();
    llama_memory_seq_rm(llama_get_memory(llama), 0, (llama_pos)n_prompt, -1);
    engram_token token = llama_sampler_sample(sampler, llama, -1);
    double start = engram_now_ms();
    for (size_t i = 0; i < n_passes; i++) {
        decode(llama, &token, 1);
        token = llama_sampler_sample(sampler, llama, -1);
    }
    llama_sampler_free(sampler);
    return 1e3 * (double)n_passes / (engram_now_ms() - start);
}

static void compare_generating(engram *memory, uint32_t k, size_t n_rounds)
{
    static engram_token filler[N_CELLS];
    for (size_t i = 0; i < N_CELLS; i++) filler[i] = (engram_token)i;
    engram_search_options search = {.size = sizeof search, .k = k};
    engram_ask_options options = {
        .size = sizeof options, .search = &search, .max_tokens = MAX_ANSWER};
    struct llama_context *llama = default_context(memory);

    for (size_t round = 0; round < n_rounds; round++) {
        engram_result *r = NULL;
        must(engram_ask(memory, request, &options, &r, &tool_error));
        size_t n_prompt = r->n_restored + r->n_evaluated, n_passes = r->n_generated - r->truncated;
        double ms = r->total_ms - r->load_ms - r->search_ms - r->first_token_ms;
        engram_result_free(r);
        if (round == 0) decode(llama, filler, n_prompt);
        report(json_sprintf("Generating after %zu tokens", n_prompt), 1e3 * (double)n_passes / ms,
               llama_generates(llama, n_prompt, n_passes));
    }
    llama_free(llama);
}

int main(int argc, char **argv)
{
    engram *memory = tool_open(argc, argv, 3, "FILE READING_ROUNDS GENERATING_ROUNDS");
    json_t *passages = tool_load(argv[TOOL_ARGS]);
    compare_reading(memory, passages, tool_number(argv[TOOL_ARGS + 1]));
    compare_generating(memory, 1, tool_number(argv[TOOL_ARGS + 2]));
    compare_generating(memory, 4, tool_number(argv[TOOL_ARGS + 2]));
    json_decref(passages);
    engram_close(memory);
    return 0;
}
