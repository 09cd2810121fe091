#include "sketch/census.h"

#include "base/number.h"
#include "kv/tile.h"
#include "sketch/linear.h"
#include "sketch/vector.h"

#include <stdlib.h>

static bool copy_state(const engram_census *census, size_t index, const engram_head *head,
                       engram_grid rows, size_t at)
{
    const engram_state *state = &census->states[index];
    engram_tile tile = {state, &census->rotors[index]};
    bool ok = engram_tile_init(&tile);
    for (size_t done = 0; ok && done < state->n_tokens; done += ENGRAM_STRIP) {
        size_t n = engram_min(ENGRAM_STRIP, state->n_tokens - done);
        engram_tile_gather(&tile, head, done, n);
        for (size_t i = 0; i < head->dim; i++) {
            float *out = engram_grid_row(rows, i) + at + done;
            float mean = census->means[head->channel + i];
            for (size_t lane = 0; lane < n; lane++) out[lane] = tile.rows[i].of[lane] - mean;
        }
    }
    engram_tile_free(&tile);
    return ok;
}

engram_grid engram_census_rows(const engram_census *census, const engram_head *head)
{
    engram_grid rows = engram_grid_new(head->dim, census->n_tokens);
    for (size_t i = 0, at = 0; rows.numbers && i < census->n_states;
         at += census->states[i++].n_tokens)
        if (!copy_state(census, i, head, rows, at)) engram_grid_free(&rows);
    return rows;
}

static bool measure(engram_census *census, const engram_head *head)
{
    engram_grid rows = engram_census_rows(census, head);
    if (!rows.numbers) return false;
    for (size_t i = 0; i < head->dim; i++) {
        float *row = engram_grid_row(rows, i);
        double sum = 0;
        for (size_t token = 0; token < rows.width; token++) sum += row[token];
        float mean = census->means[head->channel + i] = (float)(sum / (double)rows.width);
        for (size_t token = 0; token < rows.width; token++) row[token] -= mean;
        census->variances[head->channel + i] =
            engram_vector_dot(row, row, rows.width) / (float)rows.width;
    }
    engram_grid_free(&rows);
    return true;
}

bool engram_census_take(engram_census *census, const engram_state *states, size_t n)
{
    *census = (engram_census){.geometry = states->geometry, .states = states};
    if (!engram_heads_init(&census->heads, census->geometry)) return false;
    size_t n_channels = census->heads.n_channels;
    census->rotors = calloc(n, sizeof *census->rotors);
    census->means = calloc(3 * n_channels + 1, sizeof *census->means);
    if (!census->rotors || !census->means) return false;
    census->variances = census->means + n_channels;
    census->weights = census->variances + n_channels;
    census->n_states = n;

    bool ok = true;
    for (size_t i = 0; ok && i < n; census->n_tokens += states[i++].n_tokens)
        ok = engram_rotor_init(&census->rotors[i], census->geometry, states[i].first_position,
                               states[i].n_tokens, ENGRAM_ROPE_UNDO);
    for (size_t h = 0; ok && h < census->heads.n; h++) ok = measure(census, &census->heads.all[h]);
    return ok;
}

void engram_census_free(engram_census *census)
{
    for (size_t i = 0; i < census->n_states; i++) engram_rotor_free(&census->rotors[i]);
    engram_heads_free(&census->heads);
    free(census->rotors);
    free(census->means);
    *census = (engram_census){0};
}

void engram_census_pair(const engram_census *census, const engram_head *head, float *numbers)
{
    const engram_rope *rope = &census->geometry->ropes[census->geometry->layers[head->layer].rope];
    for (size_t j = 0; head->of_keys && j < rope->n_pairs; j++) {
        engram_pair pair = engram_rope_pair(rope, j);
        float *first = numbers + rope->offset + pair.first;
        float *second = numbers + rope->offset + pair.second;
        *first = *second = (*first + *second) / 2;
    }
}
