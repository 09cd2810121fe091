#include "vec/index/lead.h"

#include "vec/index/coder.h"

#include <stdlib.h>

bool engram_lead_init(engram_lead *lead, const float *components, size_t n, size_t dim)
{
    *lead = (engram_lead){0};
    float *rotated = malloc(n * dim * sizeof *rotated);
    bool ok = rotated && engram_matrix_init(&lead->projection, n, dim);

    uint32_t rotations[2][ENGRAM_MAX_COMPONENTS];
    uint64_t seed = n;
    engram_rotation_draw(rotations[0], n, &seed);
    engram_rotation_draw(rotations[1], n, &seed);
    for (size_t d = 0; ok && d < dim; d++) {
        float column[ENGRAM_MAX_COMPONENTS], halfway[ENGRAM_MAX_COMPONENTS];
        for (size_t i = 0; i < n; i++) column[i] = components[i * dim + d];
        engram_rotate(rotations[0], n, column, halfway);
        engram_rotate(rotations[1], n, halfway, column);
        for (size_t i = 0; i < n; i++) rotated[i * dim + d] = column[i];
    }
    for (size_t i = 0; ok && i < n; i++) engram_matrix_set(&lead->projection, i, rotated + i * dim);
    free(rotated);
    return ok;
}

typedef struct {
    engram_table *table;
    const uint32_t *chosen;
} encoding;

static void encode(void *shared, size_t i, const float *projected)
{
    const encoding *e = shared;
    uint8_t nibbles[ENGRAM_MAX_COMPONENTS], signs[ENGRAM_MAX_COMPONENTS / 8];
    engram_table_floats(e->table, ENGRAM_LEAD_SCALES)[e->chosen[i]] =
        engram_planes_encode(projected, e->table->shape.n_lead_bytes * 8, 1, nibbles, signs);
    engram_table_scatter(e->table, e->chosen[i], signs);
}

bool engram_lead_encode(const engram_lead *lead, engram_table *table, const uint32_t *chosen,
                        size_t n, const engram_crew *crew)
{
    const engram_rows rows = {.base = *table};
    encoding e = {table, chosen};
    return engram_matrix_sweep(&lead->projection, (engram_row_sample){&rows, chosen, n}, crew,
                               encode, &e);
}

bool engram_sieve_for_lead(engram_sieve *sieve, const engram_query *query, const engram_lead *lead,
                           const engram_vec_kernels *kernels)
{
    float projected[ENGRAM_MAX_COMPONENTS];
    if (!engram_matrix_apply(&lead->projection, kernels, query->levels, &query->scale, 1,
                             projected))
        return false;
    int8_t levels[ENGRAM_MAX_COMPONENTS];
    size_t n = lead->projection.n_rows;
    float scale = engram_weigh(projected, n, INT8_MAX, levels);
    engram_sieve_set(sieve, levels, n / 8, scale * engram_levels_get(1)->gain * lead->gain);
    sieve->margin = lead->margin * query->length;
    sieve->lean = query->lean;
    return true;
}
