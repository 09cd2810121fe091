/* What an error in KV costs, in two steps.
 *
 * Within a layer it can be worked out. With attention p and output o, noise in value i reaches o
 * times p[i], and noise in score i moves it by p[i] * (v[i] - o). What the layers above make of a
 * change in o has to be measured, by disturbing the KV and running the model. */
#include "sketch/census.h"

#include "base/parallel.h"
#include "base/random.h"
#include "kv/sinks.h"
#include "sketch/linear.h"
#include "sketch/vector.h"

#include <math.h>
#include <stdlib.h>

/* The noise's variance, as a share of each channel's. It has to stand out from the model's own
 * rounding, and keys cannot take much before the softmax stops being linear. */
#define KEY_NOISE 0.25F
#define VALUE_NOISE 2.0F

/* An error in a key moves the output towards real values, which matter more than noise does. */
#define KEY_STAKE 6.0F

#define NEGLIGIBLE 1e-3F /* of a query's attention */

typedef struct {
    engram_census *census;
    const engram_state *prompt;
    size_t first, end;
    const engram_queries *queries;
    engram_rotor apply; /* for the queries */
} audience;

/* One KV head. Where a model has no values, the start of each key serves as one. */
typedef struct {
    engram_grid keys, values;
    size_t value_dim;
    float *key_weights, *value_weights;
    float *shares; /* of one query's attention */
    bool *sinks;   /* which are stored exactly */
} stage;

static engram_grid widen_head(const engram_state *state, const engram_head *head)
{
    engram_grid grid = engram_grid_new(state->n_tokens, head->dim);
    size_t at = head->index * head->dim;
    for (size_t token = 0; grid.numbers && token < grid.n_rows; token++)
        for (size_t i = 0; i < head->dim; i++)
            engram_grid_row(grid, token)[i] = engram_half_to_float(
                head->of_keys ? engram_state_keys(state, head->layer, token)[at + i]
                              : engram_state_value(state, head->layer, token, at + i));
    return grid;
}

static void share_out(const stage *s, const float *query, size_t n_seen)
{
    float top = -INFINITY, total = 0;
    for (size_t i = 0; i < n_seen; i++) {
        s->shares[i] = engram_vector_dot(query, engram_grid_row(s->keys, i), s->keys.width);
        top = s->shares[i] > top ? s->shares[i] : top;
    }
    for (size_t i = 0; i < n_seen; i++) total += s->shares[i] = expf(s->shares[i] - top);
    for (size_t i = 0; i < n_seen; i++) s->shares[i] /= total;
}

static void hear(const audience *a, const stage *s, const float *query, size_t n_seen)
{
    float output[ENGRAM_MAX_HEAD_DIM] = {0}, gap[ENGRAM_MAX_HEAD_DIM];
    share_out(s, query, n_seen);
    for (size_t i = 0; i < n_seen; i++)
        if (s->shares[i] > NEGLIGIBLE)
            engram_vector_add(output, s->shares[i], engram_grid_row(s->values, i), s->value_dim);

    float of_values = 0, of_scores = 0;
    for (size_t i = a->first; i < a->end; i++) {
        if (s->sinks[i] || !(s->shares[i] > NEGLIGIBLE)) continue;
        const float *value = engram_grid_row(s->values, i);
        for (size_t j = 0; j < s->value_dim; j++) gap[j] = value[j] - output[j];
        of_values += s->shares[i] * s->shares[i];
        of_scores += s->shares[i] * s->shares[i] * engram_vector_dot(gap, gap, s->value_dim);
    }
    for (size_t j = 0; j < s->keys.width; j++)
        s->key_weights[j] += KEY_STAKE * of_scores * query[j] * query[j];
    for (size_t j = 0; j < s->value_dim; j++) s->value_weights[j] += of_values;
}

static void hear_all(const audience *a, const stage *s, const engram_head *head)
{
    const engram_layer *shape = &a->census->geometry->layers[head->layer];
    size_t group = shape->n_heads / shape->n_kv_heads;
    for (size_t token = 0; token < a->queries->n_tokens; token++) {
        const float *next = a->queries->layers[head->layer] +
                            (token * shape->n_heads + head->index * group) * head->dim;
        for (size_t i = 0; i < group; i++, next += head->dim) {
            float query[ENGRAM_MAX_HEAD_DIM];
            for (size_t j = 0; j < head->dim; j++) query[j] = next[j] * shape->scale;
            engram_rotor_turn(&a->apply, head->layer, token, query);
            hear(a, s, query, a->end + token + 1);
        }
    }
    engram_census_pair(a->census, head, s->key_weights);
}

static bool attend_head(void *user, size_t index)
{
    const audience *a = user;
    const engram_geometry *geometry = a->census->geometry;
    const engram_head *keys = &a->census->heads.all[index];
    const engram_layer *shape = &geometry->layers[keys->layer];
    if (!keys->of_keys) return true;

    const engram_head *values = shape->value_dim > 0 ? keys + shape->n_kv_heads : keys;
    stage s = {widen_head(a->prompt, keys),
               widen_head(a->prompt, values),
               engram_content_dim(shape),
               a->census->weights + keys->channel,
               a->census->weights + values->channel,
               calloc(a->prompt->n_tokens, sizeof(float)),
               engram_sinks_find(a->prompt, keys->layer, a->first, a->end)};
    bool ok = s.keys.numbers && s.values.numbers && s.shares && s.sinks;
    if (ok) hear_all(a, &s, keys);
    engram_grid_free(&s.keys);
    engram_grid_free(&s.values);
    free(s.shares);
    free(s.sinks);
    return ok;
}

bool engram_census_attend(engram_census *census, const engram_state *prompt, size_t first,
                          size_t end, const engram_queries *queries, uint32_t n_threads)
{
    audience a = {census, prompt, first, end, queries};
    bool ok = engram_rotor_init(&a.apply, census->geometry, prompt->first_position + end,
                                queries->n_tokens, ENGRAM_ROPE_APPLY) &&
              engram_parallel(n_threads, census->heads.n, attend_head, &a);
    engram_rotor_free(&a.apply);
    return ok;
}

/* The same in both dimensions of a pair, so that it can be added to keys that are turned. */
static void find_noise(const engram_census *census, const engram_head *head, float *variances)
{
    for (size_t i = 0; i < head->dim; i++)
        variances[i] =
            census->variances[head->channel + i] * (head->of_keys ? KEY_NOISE : VALUE_NOISE);
    engram_census_pair(census, head, variances);
}

static void disturb_head(const engram_census *census, const engram_state *state,
                         const engram_head *head, size_t first, const bool *sinks, uint64_t *seed)
{
    float sizes[ENGRAM_MAX_HEAD_DIM];
    find_noise(census, head, sizes);
    for (size_t i = 0; i < head->dim; i++) sizes[i] = sqrtf(sizes[i]);

    size_t width = census->geometry->layers[head->layer].n_kv_heads * head->dim;
    engram_half *all = (head->of_keys ? state->keys : state->values)[head->layer];
    bool transposed = !head->of_keys && state->transposed;
    for (size_t token = first; token < state->n_tokens; token++) {
        for (size_t i = 0, at = head->index * head->dim; !sinks[token] && i < head->dim;
             i++, at++) {
            engram_half *x = all + (transposed ? at * state->n_tokens + token : token * width + at);
            float sign = (float)(engram_random(seed) & 2) - 1;
            *x = engram_half_from_float(engram_half_to_float(*x) + sign * sizes[i]);
        }
    }
}

bool engram_census_disturb(const engram_census *census, const engram_state *state, size_t first,
                           size_t layer, size_t end)
{
    for (uint64_t seed = layer; layer < end; layer++) {
        bool *sinks = engram_sinks_find(state, layer, first, state->n_tokens);
        if (!sinks) return false;
        for (size_t h = census->heads.starts[layer]; h < census->heads.starts[layer + 1]; h++)
            disturb_head(census, state, &census->heads.all[h], first, sinks, &seed);
        free(sinks);
    }
    return true;
}

void engram_census_calibrate(engram_census *census, size_t layer, size_t end, float cost)
{
    const engram_head *first = census->heads.all + census->heads.starts[layer];
    const engram_head *last = census->heads.all + census->heads.starts[end] - 1;
    float expected = 0, noise[ENGRAM_MAX_HEAD_DIM];
    for (const engram_head *head = first; head <= last; head++) {
        find_noise(census, head, noise);
        expected += engram_vector_dot(noise, census->weights + head->channel, head->dim);
    }
    for (size_t i = first->channel; expected > 0 && i < last->channel + last->dim; i++)
        census->weights[i] *= cost / expected;
}

void engram_census_temper(engram_census *census)
{
    for (const engram_head *head = census->heads.all; head < census->heads.all + census->heads.n;
         head++) {
        float *weights = census->weights + head->channel;
        float cost = engram_vector_dot(weights, census->variances + head->channel, head->dim);
        float factor = cost > 0 ? powf(cost / (float)head->dim, -0.25F) : 1;
        for (size_t i = 0; i < head->dim; i++) weights[i] *= factor;
    }
}
