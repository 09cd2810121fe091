/* A lens for the synthetic geometry. The golden files were made from it, so it cannot change. */
#ifndef ENGRAM_TESTS_SYNTHETIC_LENS_H
#define ENGRAM_TESTS_SYNTHETIC_LENS_H

#include "synthetic.h"

#include "kv/queries.h"
#include "sketch/lens.h"

/* One head with fewer values than there are axes, and one that looks at only some of its own. */
static inline void synthetic_lens(engram_lens *lens)
{
    uint64_t seed = 1;
    *lens = (engram_lens){2, {{.kv_head = 1, .dim = 12}, {.layer = 1, .dim = 20}}};
    for (engram_lens_head *h = lens->heads; h < lens->heads + lens->n_heads; h++) {
        for (size_t i = 0; i < h->dim; i++) {
            h->mean[i] = synthetic_number(&seed) / 8;
            for (size_t axis = 0; axis < ENGRAM_LENS_AXES; axis++)
                h->axes[axis][i] = synthetic_number(&seed);
        }
    }
}

/* A query whose tokens have the same values as the state's first n. False if out of memory. */
static inline bool synthetic_echo(const engram_state *state, size_t n, engram_queries *out)
{
    *out = (engram_queries){.n_tokens = n};
    for (size_t layer = 0; layer < state->geometry->n_layers; layer++) {
        size_t width = engram_value_width(&state->geometry->layers[layer]);
        if (!engram_queries_want_values(out, state->geometry, layer)) return false;
        for (size_t i = 0; i < n * width; i++)
            out->values[layer][i] =
                engram_half_to_float(engram_state_value(state, layer, i / width, i % width));
    }
    return true;
}

#endif
