#include "kv/sinks.h"

#include "kv/heads.h"
#include "kv/kernels.h"
#include "vec/rotation.h"

#include <stdlib.h>

#define FAINT 0.1 /* of the mean energy of a layer's values */

enum { RARITY = 16 }; /* at most about one token in so many is taken for a sink: the earliest */

bool *engram_sinks_find(const engram_state *state, size_t layer, size_t first, size_t end)
{
    size_t width = engram_value_width(&state->geometry->layers[layer]);
    bool *marks = calloc(state->n_tokens + 1, sizeof *marks);
    double *energies = calloc(end + 1, sizeof *energies), mean = 0;
    engram_half *values = calloc(width + 1, sizeof *values);
    float *row = calloc(width + 1, sizeof *row);
    bool ok = marks && energies && values && row;
    for (size_t token = first; ok && width > 0 && token < end; token++) {
        engram_state_get_values(state, layer, token, values);
        engram_kv_kernels_get()->widen(values, width, row);
        energies[token] = engram_dot(row, row, width);
        mean += energies[token] / (double)(end - first);
    }
    for (size_t token = first, n = 0; ok && token < end && n <= (end - first) / RARITY; token++)
        n += marks[token] = energies[token] < FAINT * mean;
    free(energies);
    free(values);
    free(row);
    if (!ok) free(marks);
    return ok ? marks : NULL;
}

static size_t row_size(const engram_geometry *geometry, size_t layer)
{
    return engram_layer_width(&geometry->layers[layer]) * sizeof(engram_half);
}

void engram_sinks_put(const engram_state *state, const engram_rotor *undo, engram_buffer *out)
{
    size_t start = out->size;
    uint32_t n = 0;
    engram_buffer_put_u32(out, n);
    for (size_t layer = 0; layer < state->geometry->n_layers; layer++) {
        bool *marks = engram_sinks_find(state, layer, 0, state->n_tokens);
        out->failed |= !marks;
        for (size_t token = 0; marks && token < state->n_tokens; token++) {
            if (!marks[token]) continue;
            engram_buffer_put_u32(out, (uint32_t)layer);
            engram_buffer_put_u32(out, (uint32_t)token);
            uint8_t *row = engram_buffer_extend(out, row_size(state->geometry, layer));
            engram_layer_job job = {&engram_codec_f16, state, undo, layer, token, 1};
            if (!row || !engram_codec_f16.encode(&job, row)) out->failed = true;
            n++;
        }
        free(marks);
    }
    if (!out->failed) memcpy((uint8_t *)out->data + start, &n, sizeof n);
}

void engram_sinks_check(engram_reader *r, const engram_geometry *geometry, size_t n_tokens)
{
    for (size_t n = engram_read_u32(r); n > 0 && !r->failed; n--) {
        size_t layer = engram_read_below(r, geometry->n_layers);
        engram_read_below(r, n_tokens);
        engram_take(r, 1, row_size(geometry, layer));
    }
}

void engram_sinks_restore(const engram_layer_job *job, const uint8_t *sinks)
{
    engram_reader r = {sinks, SIZE_MAX, false};
    for (size_t n = engram_read_u32(&r); n > 0; n--) {
        engram_layer_job one = {&engram_codec_f16, job->state, job->rotor, .n_tokens = 1};
        one.layer = engram_read_u32(&r);
        one.first = job->first + engram_read_u32(&r);
        size_t size = row_size(job->state->geometry, one.layer);
        const uint8_t *row = engram_take(&r, 1, size);
        if (one.layer == job->layer) engram_codec_f16.decode(&one, row, size);
    }
}
