/* How fast each codec is, beside memcpy() and beside reading the text again.
 *
 * FILE holds {"codecs": [name], "passage": N, "texts": [text]}. The start of each text is a
 * passage, and all are decoded together, as for an answer. Prints a record for each codec and
 * round. */
#include "tool.h"

#include "memory/batch.h"
#include "memory/opening.h"

enum { ROUNDS = 15 };

typedef struct {
    engram_engine *engine;
    engram_held_list exact, coded;
    double reading_ms;
} job;

static engram_status keep(size_t index, const engram_state *state, double cost_ms, void *user,
                          engram_error *err)
{
    job *j = user;
    j->reading_ms += cost_ms;
    return engram_held_make(j->engine, &engram_codec_exact, state, &j->exact.items[index], err);
}

static void read_passages(job *j, const json_t *plan)
{
    const json_t *texts = json_object_get(plan, "texts");
    size_t n = json_array_size(texts);
    size_t n_tokens = (size_t)json_integer_value(json_object_get(plan, "passage"));
    engram_buffer tokens = {0};
    engram_run runs[ENGRAM_MAX_RUNS];
    for (size_t i = 0; i < n; i++) {
        const char *text = json_string_value(json_array_get(texts, i));
        engram_model_tokenise(j->engine->model, text, strlen(text), SIZE_MAX, &tokens);
        if (engram_n_tokens(&tokens) < (i + 1) * n_tokens || i == ENGRAM_MAX_RUNS)
            must(engram_fail(&tool_error, ENGRAM_ERR_INVALID, "too little text, or too many"));
        engram_buffer_truncate(&tokens, (i + 1) * n_tokens * sizeof(engram_token));
    }
    for (size_t i = 0; i < n; i++)
        runs[i] = (engram_run){(const engram_token *)tokens.data + i * n_tokens, n_tokens};
    must(engram_held_list_init(&j->exact, n, &tool_error));
    must(engram_held_list_init(&j->coded, n, &tool_error));
    must(engram_read_alone(j->engine, runs, n, keep, j, &tool_error));
    engram_buffer_free(&tokens);
}

static double time_encoding(job *j, const engram_codec *codec)
{
    double total = 0;
    for (size_t i = 0; i < j->exact.n; i++) {
        engram_state state;
        must(engram_piece_decode(&j->exact.items[i].piece, &j->engine->geometry, &state,
                                 &tool_error));
        double start = engram_now_ms();
        must(engram_held_make(j->engine, codec, &state, &j->coded.items[i], &tool_error));
        total += engram_now_ms() - start;
        engram_state_free(&state);
    }
    return total;
}

/* Decoding has to get new memory for its state, so copying is timed both with that and without. */
static json_t *time_decoding(job *j)
{
    engram_state decoded, copy;
    double start = engram_now_ms();
    must(engram_held_splice(j->engine, &j->engine->opening_kv, &j->coded, true, &decoded,
                            &tool_error));
    double spliced = engram_now_ms();
    must(engram_state_create(&copy, decoded.geometry, decoded.n_tokens, true, &tool_error));
    memcpy(copy.bytes, decoded.bytes, decoded.size);
    double copied = engram_now_ms();
    memcpy(decoded.bytes, copy.bytes, copy.size);
    json_t *record = json_pack("{sf sf sf}", "decode", spliced - start, "copy_to_new",
                               copied - spliced, "copy", engram_now_ms() - copied);
    engram_state_free(&decoded);
    engram_state_free(&copy);
    return record;
}

int main(int argc, char **argv)
{
    engram *memory = tool_open(argc, argv, 1, "FILE");
    json_t *plan = tool_load(argv[TOOL_ARGS]);
    const json_t *names = json_object_get(plan, "codecs");
    job j = {&memory->engine};
    read_passages(&j, plan);
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        const engram_codebook *book = NULL;
        must(engram_coding_named(j.engine, name, &book, &tool_error));
        for (int round = 0; round < ROUNDS; round++) {
            double encode = time_encoding(&j, &book->codec);
            json_t *record = time_decoding(&j);
            json_object_update_new(record, json_pack("{ss sf sf}", "codec", name, "encode", encode,
                                                     "read", j.reading_ms));
            tool_print(record);
        }
    }
    engram_held_list_free(&j.exact);
    engram_held_list_free(&j.coded);
    json_decref(plan);
    engram_close(memory);
    return 0;
}
