/* The FlashHadamard note's router: a block's mean key against the message's mean query, with RoPE
 * undone in both, and not quantised.
 *
 * FILE holds [{"session", "queries": [text]}]. For each, prints {"ids", "tokens"} of its blocks,
 * and then for each query two lists of scores. "shared" is the cosine of one sketch for all layers.
 * "layered" adds up the cosines of a sketch for each. Keys are centred on the conversation's mean.
 */
#include "tool.h"

#include "memory/batch.h"
#include "memory/opening.h"
#include "store/documents.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    engram_engine *engine;
    size_t n_layers, width; /* a sketch has this many numbers for each layer */
    engram_buffer sketches;
    json_t *ids, *tokens;
} study;

static float *new_sketch(const study *s, engram_buffer *list)
{
    size_t size = s->n_layers * s->width * sizeof(float);
    float *sketch = engram_buffer_extend(list, size);
    must(engram_buffer_status(list, &tool_error));
    return memset(sketch, 0, size);
}

static void average_keys(const study *s, const engram_state *state, float *sketch)
{
    engram_rotor undo;
    size_t dim = state->geometry->layers[0].key_dim;
    if (!engram_rotor_init(&undo, state->geometry, state->first_position, state->n_tokens,
                           ENGRAM_ROPE_UNDO))
        must(engram_fail_nomem(&tool_error));
    for (size_t layer = 0; layer < s->n_layers; layer++) {
        for (size_t token = 0; token < state->n_tokens; token++) {
            for (size_t at = 0; at < s->width; at += dim) {
                float key[ENGRAM_MAX_HEAD_DIM];
                const engram_half *stored = engram_state_keys(state, layer, token) + at;
                for (size_t i = 0; i < dim; i++) key[i] = engram_half_to_float(stored[i]);
                engram_rotor_turn(&undo, layer, token, key);
                for (size_t i = 0; i < dim; i++)
                    sketch[layer * s->width + at + i] += key[i] / (float)state->n_tokens;
            }
        }
    }
    engram_rotor_free(&undo);
}

static engram_status sketch_block(const engram_stored_passage *passage, void *user,
                                  engram_error *err)
{
    study *s = user;
    engram_held held = {engram_passage_entry(s->engine, &passage->digest)};
    engram_state state = {0};
    engram_status st = engram_held_fetch(s->engine, NULL, &held, err);
    if (st == ENGRAM_OK && held.piece.n_tokens == 0)
        st = engram_fail(err, ENGRAM_ERR_NOT_FOUND, "%s has no KV", passage->name);
    if (st == ENGRAM_OK) st = engram_piece_decode(&held.piece, &s->engine->geometry, &state, err);
    if (st == ENGRAM_OK) average_keys(s, &state, new_sketch(s, &s->sketches));
    json_array_append_new(s->ids, json_string(passage->name));
    json_array_append_new(s->tokens, json_integer((json_int_t)state.n_tokens));
    engram_state_free(&state);
    engram_held_free(&held);
    return st;
}

static engram_status sketch_message(const engram_stored_document *document, void *user,
                                    engram_error *err)
{
    const study *s = user;
    return engram_store_each_passage(s->engine->memory->store, document->id, sketch_block, user,
                                     err);
}

static void centre(study *s)
{
    size_t size = s->n_layers * s->width, n = json_array_size(s->ids);
    float *all = s->sketches.data;
    for (size_t i = 0; i < size; i++) {
        float mean = 0;
        for (size_t block = 0; block < n; block++) mean += all[block * size + i] / (float)n;
        for (size_t block = 0; block < n; block++) all[block * size + i] -= mean;
    }
}

/* Query heads that share a key head are added up. */
static void average_queries(const study *s, const char *text, float *sketch)
{
    const engram_geometry *geometry = &s->engine->geometry;
    engram_buffer tokens = {0};
    engram_model_tokenise(s->engine->model, text, strlen(text), SIZE_MAX, &tokens);
    engram_queries queries = {engram_n_tokens(&tokens)};
    for (size_t layer = 0; layer < s->n_layers; layer++)
        if (!engram_queries_want(&queries, geometry, layer)) must(engram_fail_nomem(&tool_error));
    engram_context *context = NULL;
    must(engram_open_context(s->engine, ENGRAM_FOR_ANSWERING, queries.n_tokens, &context,
                             &tool_error));
    must(engram_context_queries(context, tokens.data, &queries, &tool_error));

    const engram_layer *shape = geometry->layers;
    size_t dim = shape->key_dim, group = shape->n_heads / shape->n_kv_heads;
    for (size_t layer = 0; layer < s->n_layers; layer++)
        for (size_t i = 0; i < queries.n_tokens * shape->n_heads * dim; i++)
            sketch[layer * s->width + i / dim % shape->n_heads / group * dim + i % dim] +=
                queries.layers[layer][i];
    engram_queries_free(&queries);
    engram_buffer_free(&tokens);
}

/* Of two lists of n numbers, each first folded into `width` by adding up its parts. */
static double cosine(const float *a, const float *b, size_t n, size_t width)
{
    double ab = 0, aa = 0, bb = 0;
    for (size_t i = 0; i < width; i++) {
        double x = 0, y = 0;
        for (size_t at = i; at < n; at += width) {
            x += a[at];
            y += b[at];
        }
        ab += x * y;
        aa += x * x;
        bb += y * y;
    }
    return ab / sqrt(aa * bb);
}

static void score(const study *s, const char *text)
{
    size_t size = s->n_layers * s->width;
    engram_buffer list = {0};
    float *query = new_sketch(s, &list);
    average_queries(s, text, query);
    json_t *shared = json_array(), *layered = json_array();
    for (size_t block = 0; block < json_array_size(s->ids); block++) {
        const float *key = (const float *)s->sketches.data + block * size;
        double sum = 0;
        for (size_t at = 0; at < size; at += s->width)
            sum += cosine(key + at, query + at, s->width, s->width);
        json_array_append_new(layered, json_real(sum));
        json_array_append_new(
            shared, json_real(cosine(key, query, size, s->engine->geometry.layers[0].key_dim)));
    }
    tool_print(json_pack("{so so}", "shared", shared, "layered", layered));
    engram_buffer_free(&list);
}

int main(int argc, char **argv)
{
    engram *memory = tool_open(argc, argv, 1, "FILE");
    engram_engine *engine = &memory->engine;
    engram_context *context = NULL;
    json_t *jobs = tool_load(argv[TOOL_ARGS]);
    must(engram_need_store(memory, false, &tool_error));
    must(engram_need_kv_context(engine, ENGRAM_FOR_ANSWERING, 1, &context, &tool_error));
    for (size_t i = 0; i < json_array_size(jobs); i++) {
        const json_t *job = json_array_get(jobs, i), *queries = json_object_get(job, "queries");
        char *space = engram_format(ENGRAM_CONVERSATION_SPACE "%s",
                                    json_string_value(json_object_get(job, "session")));
        study s = {engine, engine->geometry.n_layers, engram_key_width(engine->geometry.layers),
                   .ids = json_array(), .tokens = json_array()};
        must(engram_store_each_document(memory->store, space, sketch_message, &s, &tool_error));
        centre(&s);
        tool_print(json_pack("{sO so}", "ids", s.ids, "tokens", s.tokens));
        for (size_t q = 0; q < json_array_size(queries); q++)
            score(&s, json_string_value(json_array_get(queries, q)));
        json_decref(s.ids);
        engram_buffer_free(&s.sketches);
        free(space);
    }
    json_decref(jobs);
    engram_close(memory);
    return 0;
}
