#include "vec/index/early.h"

#include "base/number.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_SAMPLE = 2048 };

void engram_early_free(engram_early *early)
{
    engram_buffer_free(&early->ids);
    engram_buffer_free(&early->vectors);
}

engram_batch engram_early_batch(const engram_early *early)
{
    return (engram_batch){early->vectors.data, early->ids.size / sizeof(uint64_t), early->ids.data};
}

bool engram_early_is_outgrown(const engram_early *early, size_t n)
{
    size_t total = engram_early_batch(early).n + n;
    return !engram_early_is_over(early) &&
           total >= engram_min(2 * early->n_centred, ENGRAM_SETTLED);
}

bool engram_early_fit(const engram_early *early, const engram_batch *batch, engram_coder *coder)
{
    engram_batch kept = engram_early_batch(early);
    size_t total = kept.n + batch->n, n = engram_min(total, MAX_SAMPLE);
    const float **sample = malloc(n * sizeof *sample);
    if (!sample) return false;
    for (size_t i = 0; i < n; i++) {
        size_t row = i * total / n;
        sample[i] = row < kept.n ? kept.vectors + row * coder->dim
                                 : batch->vectors + (row - kept.n) * coder->dim;
    }
    bool ok = engram_coder_fit(coder, sample, n);
    free(sample);
    return ok;
}

bool engram_early_extend(const engram_early *early, const engram_batch *batch, size_t dim,
                         engram_early *out)
{
    engram_batch kept = engram_early_batch(early);
    bool recentres = engram_early_is_outgrown(early, batch->n);
    *out = (engram_early){recentres ? kept.n + batch->n : early->n_centred};
    if (engram_early_is_over(out)) return true;

    engram_buffer_put(&out->ids, kept.ids, early->ids.size);
    engram_buffer_put(&out->vectors, kept.vectors, early->vectors.size);
    for (size_t i = 0; i < batch->n; i++)
        engram_buffer_put_u64(&out->ids, engram_batch_id(batch, i));
    engram_buffer_put(&out->vectors, batch->vectors, batch->n * dim * sizeof *batch->vectors);
    return !out->ids.failed && !out->vectors.failed;
}

static void cut(engram_buffer *buffer, size_t i, size_t size)
{
    char *item = (char *)buffer->data + i * size;
    memmove(item, item + size, buffer->size - (i + 1) * size);
    engram_buffer_truncate(buffer, buffer->size - size);
}

void engram_early_remove(engram_early *early, uint64_t id, size_t dim)
{
    engram_batch kept = engram_early_batch(early);
    for (size_t i = 0; i < kept.n; i++) {
        if (kept.ids[i] != id) continue;
        cut(&early->ids, i, sizeof id);
        cut(&early->vectors, i, dim * sizeof(float));
        break;
    }
    /* Rows that are gone do not put off the next centre. */
    if (!engram_early_is_over(early))
        early->n_centred = engram_min(early->n_centred, engram_early_batch(early).n);
}
