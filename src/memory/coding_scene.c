#include "memory/coding_scene.h"

#include "memory/handle.h"
#include "memory/opening.h"
#include "model/logits.h"

#include <math.h>
#include <stdlib.h>

/* Nearly all of a vocabulary is this unlikely, in nats, and not worth an exponential. */
#define NEGLIGIBLE (-25.0F)

static double log_total(const float *logits, size_t n)
{
    float top = -INFINITY;
    for (size_t i = 0; i < n; i++) top = logits[i] > top ? logits[i] : top;
    double sum = 0;
    for (size_t i = 0; i < n; i++)
        if (!(logits[i] - top < NEGLIGIBLE)) sum += expf(logits[i] - top);
    return top + log(sum);
}

static void expect(size_t index, const float *logits, void *user)
{
    const engram_scene *scene = user;
    size_t n = engram_model_n_vocab(scene->engine->model);
    double total = log_total(logits, n);
    for (size_t i = 0; i < n; i++) scene->expected[index * n + i] = (float)(logits[i] - total);
}

double engram_scene_divergence(const engram_scene *scene, size_t index, const float *logits)
{
    size_t n = engram_model_n_vocab(scene->engine->model);
    const float *expected = scene->expected + index * n;
    double total = log_total(logits, n), sum = 0;
    for (size_t i = 0; i < n; i++)
        if (!(expected[i] < NEGLIGIBLE))
            sum += expf(expected[i]) * (expected[i] - (logits[i] - total));
    return sum;
}

/* Every scene asks for a whole batch at least, so that they can share one context. */
static engram_status open_context(const engram_scene *scene, engram_context **out,
                                  engram_error *err)
{
    size_t n = scene->passage.n_tokens + scene->sequel.n_tokens;
    return engram_open_context(scene->engine, ENGRAM_FOR_READING,
                               n > ENGRAM_MAX_BATCH ? n : ENGRAM_MAX_BATCH, out, err);
}

engram_status engram_scene_play(engram_scene *scene, engram_queries *queries, engram_state *whole,
                                engram_error *err)
{
    engram_engine *engine = scene->engine;
    scene->expected =
        calloc(scene->sequel.n_tokens * engram_model_n_vocab(engine->model) + 1, sizeof(float));
    engram_context *context = NULL;
    engram_status st =
        scene->expected ? open_context(scene, &context, err) : engram_fail_nomem(err);
    if (st == ENGRAM_OK) st = engram_context_extend(context, scene->passage, false, err);
    if (st == ENGRAM_OK)
        st = engram_context_save(context, engram_n_tokens(&engine->opening), &scene->kv, err);
    scene->kv.geometry = &engine->geometry; /* which outlasts the context's */
    if (st == ENGRAM_OK && queries)
        st = engram_context_queries(context, scene->sequel.tokens, queries, err);
    if (st == ENGRAM_OK) st = engram_context_predict(context, scene->sequel, expect, scene, err);
    if (st == ENGRAM_OK && whole) st = engram_context_save(context, 0, whole, err);
    if (whole) whole->geometry = &engine->geometry;
    return st;
}

void engram_scene_free(engram_scene *scene)
{
    engram_state_free(&scene->kv);
    free(scene->expected);
    scene->expected = NULL;
}

engram_status engram_scene_code(const engram_scene *scene, const engram_codec *codec,
                                engram_state *out, engram_error *err)
{
    engram_engine *engine = scene->engine;
    engram_held_list coded = {0};
    engram_context *context = NULL;
    *out = (engram_state){0};
    engram_status st = open_context(scene, &context, err);
    if (st == ENGRAM_OK) st = engram_held_list_init(&coded, 1, err);
    if (st == ENGRAM_OK) st = engram_held_make(engine, codec, &scene->kv, coded.items, err);
    if (st == ENGRAM_OK)
        st = engram_held_splice(engine, &engine->opening_kv, &coded,
                                engram_context_transposed(context), out, err);
    engram_held_list_free(&coded);
    return st;
}

typedef struct {
    const engram_scene *scene;
    double sum;
} verdict;

static void compare(size_t index, const float *logits, void *user)
{
    verdict *v = user;
    v->sum += engram_scene_divergence(v->scene, index, logits);
}

engram_status engram_scene_judge(const engram_scene *scene, const engram_state *state, double *loss,
                                 engram_error *err)
{
    verdict v = {scene};
    engram_context *context = NULL;
    engram_status st = open_context(scene, &context, err);
    if (st == ENGRAM_OK) st = engram_context_restore(context, state, err);
    if (st == ENGRAM_OK) st = engram_context_predict(context, scene->sequel, compare, &v, err);
    *loss = v.sum / (double)scene->sequel.n_tokens;
    return st;
}
