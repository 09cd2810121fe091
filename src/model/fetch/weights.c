#include "model/fetch/weights.h"

#include "base/file.h"
#include "base/half.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* Consecutive rows of a tensor, on their way through. */
typedef struct {
    const engram_planned_tensor *tensor;
    size_t n_rows;
    void *bytes; /* as read, and later as written */
    float *values;
} band;

static void widen(enum ggml_type type, const void *row, float *out, size_t n)
{
    if (type == GGML_TYPE_F32)
        memcpy(out, row, n * sizeof *out);
    else
        ggml_get_type_traits(type)->to_float(row, out, (int64_t)n);
}

/* RoPE turns pairs of dimensions. Transformers pairs each one in the first half of a head with its
 * like in the second half, and llama.cpp pairs neighbours. */
static size_t source_row(const band *b, size_t row)
{
    return b->tensor->rotary ? row / 2 + row % 2 * (b->n_rows / 2) : row;
}

static engram_status read_band(band *b, FILE *shard, engram_error *err)
{
    const engram_planned_tensor *t = b->tensor;
    size_t row_size = ggml_row_size(t->from, t->n_columns);
    if (fread(b->bytes, row_size, b->n_rows, shard) != b->n_rows) {
        if (ferror(shard)) return engram_fail_errno(err, t->shard->path);
        return engram_fail(err, ENGRAM_ERR_CORRUPT, "%s: cut short", t->shard->path);
    }
    for (size_t row = 0; row < b->n_rows; row++)
        widen(t->from, (const char *)b->bytes + source_row(b, row) * row_size,
              b->values + row * t->n_columns, t->n_columns);
    return ENGRAM_OK;
}

/* The quantised types keep their scales in half precision. */
static engram_status check_range(const band *b, engram_error *err)
{
    const engram_planned_tensor *t = b->tensor;
    float most = t->to == GGML_TYPE_F32 || t->to == GGML_TYPE_BF16 ? FLT_MAX : ENGRAM_HALF_MAX;
    for (size_t i = 0; i < b->n_rows * t->n_columns; i++)
        if (isnan(b->values[i]) || fabsf(b->values[i]) > most)
            return engram_fail(err, ENGRAM_ERR_INVALID, "%s: cannot store the weight %g as %s",
                               t->source->name, b->values[i], ggml_type_name(t->to));
    return ENGRAM_OK;
}

static engram_status write_band(band *b, int fd, const char *name, engram_error *err)
{
    size_t n = ggml_quantize_chunk(b->tensor->to, b->values, b->bytes, 0, (int64_t)b->n_rows,
                                   b->tensor->n_columns, NULL);
    return engram_fd_write(fd, name, b->bytes, n, err);
}

engram_status engram_weights_write(const engram_planned_tensor *tensor, uint32_t head_dim, int fd,
                                   const char *name, const engram_observer *observer,
                                   engram_error *err)
{
    FILE *shard = fopen(tensor->shard->path, "rbe");
    if (!shard) return engram_fail_errno(err, tensor->shard->path);
    size_t size = (size_t)head_dim * tensor->n_columns * sizeof(float); /* no type is wider */
    band b = {.tensor = tensor, .bytes = malloc(size), .values = malloc(size)};

    engram_status st = b.bytes && b.values ? ENGRAM_OK : engram_fail_nomem(err);
    if (st == ENGRAM_OK && fseeko(shard, (off_t)tensor->source->offset, SEEK_SET) != 0)
        st = engram_fail_errno(err, tensor->shard->path);
    for (size_t left = tensor->n_rows; st == ENGRAM_OK && left > 0; left -= b.n_rows) {
        b.n_rows = left < head_dim ? left : head_dim;
        st = engram_poll(observer, err);
        if (st == ENGRAM_OK) st = read_band(&b, shard, err);
        if (st == ENGRAM_OK) st = check_range(&b, err);
        if (st == ENGRAM_OK) st = write_band(&b, fd, name, err);
    }
    free(b.values);
    free(b.bytes);
    fclose(shard);
    return st;
}
