/* What a codebook is designed from: how each channel of a model's KV varies, and what an error in
 * it costs. */
#ifndef ENGRAM_SKETCH_CENSUS_H
#define ENGRAM_SKETCH_CENSUS_H

#include "kv/heads.h"
#include "kv/queries.h"
#include "kv/rope.h"
#include "kv/state.h"
#include "sketch/linear.h"

typedef struct {
    const engram_geometry *geometry;
    engram_heads heads;
    const engram_state *states;
    engram_rotor *rotors; /* that undo their RoPE */
    size_t n_states, n_tokens;

    /* By channel, with RoPE undone. A weight is the cost of a unit of squared error. */
    float *means, *variances, *weights;
} engram_census;

/* Borrows n >= 1 states, and finds the means and variances. The weights start at 0. Returns false
 * if out of memory; free the census either way. */
bool engram_census_take(engram_census *census, const engram_state *states, size_t n);
void engram_census_free(engram_census *census);

/* A row for each channel of a head, with all the tokens, less the mean. */
engram_grid engram_census_rows(const engram_census *census, const engram_head *head);

/* Gives both dimensions of each RoPE pair their mean, if the head is of keys. */
void engram_census_pair(const engram_census *census, const engram_head *head, float *numbers);

/* ---- Weights, in sensitivity.c ---- */

/* Adds how much errors in the tokens [first, end) of a prompt's state would change each layer's
 * attention outputs, for the queries of the tokens from `end` on. False if out of memory. */
bool engram_census_attend(engram_census *census, const engram_state *prompt, size_t first,
                          size_t end, const engram_queries *queries, uint32_t n_threads);

/* Adds noise to the layers [layer, end) of a state from engram_state_create(), from token `first`
 * on. False if out of memory. */
bool engram_census_disturb(const engram_census *census, const engram_state *state, size_t first,
                           size_t layer, size_t end);

/* Scales those layers' weights, so that they account for what that noise was found to cost. */
void engram_census_calibrate(engram_census *census, size_t layer, size_t end, float cost);

/* Draws the heads' weights together, last of all: one that idled here may be busy on other text. */
void engram_census_temper(engram_census *census);

#endif
