#include "kv/rope.h"

#include "kv/kernels.h"

#include <math.h>
#include <stdlib.h>

static void fill(const engram_rotor *rotor, size_t which, size_t first_position, size_t n_tokens,
                 engram_rope_direction direction)
{
    const engram_rope *rope = &rotor->geometry->ropes[which];
    float *table = rotor->tables[which];
    double gain = direction == ENGRAM_ROPE_APPLY ? rope->gain : 1.0 / rope->gain;
    for (size_t pair = 0; pair < rope->n_pairs; pair++) {
        double step = direction == ENGRAM_ROPE_APPLY ? rope->inv_freq[pair] : -rope->inv_freq[pair];
        double step_cos = cos(step), step_sin = sin(step);
        double c = gain * cos(step * (double)first_position);
        double s = gain * sin(step * (double)first_position);
        float *cosines = rotor->columns[which] + 2 * pair * rotor->stride;
        float *sines = cosines + rotor->stride;
        /* Each position is one more step round: in doubles, a million steps drift by 1e-10. */
        for (size_t token = 0; token < n_tokens; token++) {
            table[2 * token * rope->n_pairs + pair] = cosines[token] = (float)c;
            table[(2 * token + 1) * rope->n_pairs + pair] = sines[token] = (float)s;
            double next_c = c * step_cos - s * step_sin;
            s = c * step_sin + s * step_cos;
            c = next_c;
        }
    }
}

bool engram_rotor_init(engram_rotor *rotor, const engram_geometry *geometry, size_t first_position,
                       size_t n_tokens, engram_rope_direction direction)
{
    *rotor = (engram_rotor){.geometry = geometry, .stride = n_tokens + ENGRAM_STRIP};
    for (size_t i = 0; i < geometry->n_ropes; i++) {
        const engram_rope *rope = &geometry->ropes[i];
        rotor->tables[i] = calloc(2 * n_tokens * rope->n_pairs + 1, sizeof(float));
        rotor->columns[i] = calloc(2 * rotor->stride * rope->n_pairs + 1, sizeof(float));
        if (!rotor->tables[i] || !rotor->columns[i]) return false;
        fill(rotor, i, first_position, n_tokens, direction);
    }
    return true;
}

void engram_rotor_free(engram_rotor *rotor)
{
    for (size_t i = 0; i < ENGRAM_MAX_ROPES; i++) {
        free(rotor->tables[i]);
        free(rotor->columns[i]);
    }
    *rotor = (engram_rotor){0};
}

/* Inlined with a constant stride, this vectorises for both ways of pairing. */
static inline void turn(float *first, float *second, size_t stride, const float *restrict table,
                        size_t n_pairs)
{
    for (size_t j = 0; j < n_pairs; j++) {
        float a = first[j * stride], b = second[j * stride], c = table[j], s = table[n_pairs + j];
        first[j * stride] = a * c - b * s;
        second[j * stride] = a * s + b * c;
    }
}

void engram_rotor_turn(const engram_rotor *rotor, size_t layer, size_t token, float *head)
{
    size_t which = rotor->geometry->layers[layer].rope;
    const engram_rope *rope = &rotor->geometry->ropes[which];
    const float *table = rotor->tables[which] + 2 * token * rope->n_pairs;
    head += rope->offset;
    if (rope->split)
        turn(head, head + rope->n_pairs, 1, table, rope->n_pairs);
    else
        turn(head, head + 1, 2, table, rope->n_pairs);
}
