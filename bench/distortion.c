/* What each codec costs, on excerpts of text.
 *
 * FILE holds {"codecs": [name], "passage": N, "sequel": N, "excerpts": [{"set", "text"}]}. Each
 * excerpt's first tokens are read behind the exact opening and coded, and the model's predictions
 * over the sequel are compared with those from the KV as it was. The names "q8_0" and "q4_0" are
 * llama.cpp's own caches, which evaluate all of it themselves. */
#include "tool.h"

#include "memory/coding_scene.h"
#include "memory/opening.h"
#include "model/internal.h"

#include <math.h>

static const char *text_of(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static size_t count_of(const json_t *object, const char *key)
{
    return (size_t)json_integer_value(json_object_get(object, key));
}

static double number_at(const engram_state *state, const engram_head *head, size_t token, size_t i)
{
    size_t at = head->index * head->dim + i;
    return engram_half_to_float(head->of_keys ? engram_state_keys(state, head->layer, token)[at]
                                              : engram_state_value(state, head->layer, token, at));
}

/* The mean over every token of every head. `coded` has the opening before the passage. */
static double cosine(const engram_state *exact, const engram_state *coded)
{
    engram_heads heads;
    must(engram_heads_init(&heads, exact->geometry) ? ENGRAM_OK : engram_fail_nomem(&tool_error));
    double sum = 0, n = (double)(heads.n * exact->n_tokens);
    for (const engram_head *head = heads.all; head < heads.all + heads.n; head++) {
        for (size_t token = 0; token < exact->n_tokens; token++) {
            double aa = 0, ab = 0, bb = 0;
            for (size_t i = 0; i < head->dim; i++) {
                double a = number_at(exact, head, token, i);
                double b = number_at(coded, head, exact->first_position + token, i);
                aa += a * a, ab += a * b, bb += b * b;
            }
            sum += ab / sqrt(aa * bb);
        }
    }
    engram_heads_free(&heads);
    return sum / n;
}

static json_t *try_codec(const engram_scene *scene, const engram_codec *codec)
{
    engram_buffer bytes = {0};
    engram_state state;
    double loss = 0;
    must(engram_piece_encode(codec, &scene->kv, &(engram_digest){0}, &bytes, &tool_error));
    must(engram_scene_code(scene, codec, &state, &tool_error));
    must(engram_scene_judge(scene, &state, &loss, &tool_error));
    json_t *record = json_pack("{sI sf sf}", "bytes", (json_int_t)bytes.size, "kl", loss, "cosine",
                               cosine(&scene->kv, &state));
    engram_state_free(&state);
    engram_buffer_free(&bytes);
    return record;
}

static void evaluate(struct llama_context *llama, engram_run run, size_t position, bool predict)
{
    struct llama_batch batch = llama_batch_init((int32_t)run.n_tokens, 0, 1);
    for (size_t i = 0; i < run.n_tokens; i++, batch.n_tokens++) {
        batch.token[i] = run.tokens[i];
        batch.pos[i] = (llama_pos)(position + i);
        batch.n_seq_id[i] = 1;
        batch.seq_id[i][0] = 0;
        batch.logits[i] = (int8_t)predict;
    }
    if (llama_decode(llama, batch) != 0)
        must(engram_fail(&tool_error, ENGRAM_ERR_MODEL, "llama.cpp failed to evaluate a batch"));
    llama_batch_free(batch);
}

static json_t *try_cache(const engram_scene *scene, enum ggml_type type)
{
    const engram_engine *engine = scene->engine;
    size_t first = scene->kv.first_position, end = first + scene->passage.n_tokens;
    struct llama_context_params params = llama_context_default_params();
    params.n_ctx = params.n_batch = (uint32_t)(end + scene->sequel.n_tokens);
    params.n_threads = params.n_threads_batch = (int32_t)engine->memory->n_threads;
    params.type_k = params.type_v = type;
    struct llama_context *llama = llama_init_from_model(engine->model->llama, params);
    if (!llama) must(engram_fail(&tool_error, ENGRAM_ERR_MODEL, "llama.cpp has no such cache"));

    evaluate(llama, engram_run_of(&engine->opening), 0, false);
    evaluate(llama, scene->passage, first, false);
    evaluate(llama, scene->sequel, end, true);
    double sum = 0;
    for (size_t i = 0; i < scene->sequel.n_tokens; i++)
        sum += engram_scene_divergence(scene, i, llama_get_logits_ith(llama, (int32_t)i));
    llama_free(llama);

    size_t n_numbers =
        engram_token_size(&engram_codec_f16, &engine->geometry) / sizeof(engram_half);
    size_t size = scene->passage.n_tokens * ggml_row_size(type, (int64_t)n_numbers);
    return json_pack("{sI sf}", "bytes", (json_int_t)size, "kl",
                     sum / (double)scene->sequel.n_tokens);
}

static enum ggml_type cache_named(const char *name)
{
    if (strcmp(name, "q8_0") == 0) return GGML_TYPE_Q8_0;
    return strcmp(name, "q4_0") == 0 ? GGML_TYPE_Q4_0 : GGML_TYPE_COUNT;
}

static const engram_codec *codec_named(engram_engine *engine, const char *name)
{
    const engram_codebook *book = NULL;
    if (strcmp(name, "f16") == 0) return &engram_codec_f16;
    if (strcmp(name, "int8") == 0) return &engram_codec_int8;
    must(engram_coding_named(engine, name, &book, &tool_error));
    return &book->codec;
}

static void try_excerpt(engram_engine *engine, const json_t *plan, const json_t *excerpt)
{
    engram_buffer tokens = {0};
    const char *text = text_of(excerpt, "text");
    size_t n_passage = count_of(plan, "passage"), n_sequel = count_of(plan, "sequel");
    engram_model_tokenise(engine->model, text, strlen(text), SIZE_MAX, &tokens);
    if (engram_n_tokens(&tokens) < n_passage + n_sequel)
        must(engram_fail(&tool_error, ENGRAM_ERR_INVALID, "an excerpt is too short"));
    const engram_token *all = tokens.data;
    engram_scene scene = {engine, {all, n_passage}, {all + n_passage, n_sequel}};
    must(engram_scene_play(&scene, NULL, NULL, &tool_error));

    const json_t *names = json_object_get(plan, "codecs");
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        json_t *record = cache_named(name) == GGML_TYPE_COUNT
                             ? try_codec(&scene, codec_named(engine, name))
                             : try_cache(&scene, cache_named(name));
        size_t plain = n_passage * engram_token_size(&engram_codec_f16, &engine->geometry);
        json_object_update_new(record, json_pack("{ss ss sI}", "set", text_of(excerpt, "set"),
                                                 "codec", name, "plain", (json_int_t)plain));
        tool_print(record);
    }
    engram_scene_free(&scene);
    engram_buffer_free(&tokens);
}

static void describe(engram_engine *engine, const char *name)
{
    if (cache_named(name) != GGML_TYPE_COUNT) return;
    const engram_codebook *book = codec_named(engine, name)->book;
    if (!book) return;
    char description[ENGRAM_MAX_CODEC_NAME];
    engram_codec_describe(book, description);
    tool_print(json_pack("{ss ss sI sf sf}", "fitted", name, "as", description, "bytes",
                         (json_int_t)book->bytes.size, "kl", (double)book->losses.own, "floor",
                         (double)book->losses.f16));
}

int main(int argc, char **argv)
{
    engram *memory = tool_open(argc, argv, 1, "FILE");
    json_t *plan = tool_load(argv[TOOL_ARGS]);
    const json_t *names = json_object_get(plan, "codecs");
    const json_t *excerpts = json_object_get(plan, "excerpts");
    engram_context *context = NULL;
    must(engram_open_context(&memory->engine, ENGRAM_FOR_READING, 1, &context, &tool_error));
    for (size_t i = 0; i < json_array_size(names); i++)
        describe(&memory->engine, json_string_value(json_array_get(names, i)));
    for (size_t i = 0; i < json_array_size(excerpts); i++)
        try_excerpt(&memory->engine, plan, json_array_get(excerpts, i));
    json_decref(plan);
    engram_close(memory);
    return 0;
}
