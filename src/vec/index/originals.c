#include "vec/index/originals.h"

#include "base/file.h"
#include "base/number.h"
#include "vec/index/checksum.h"
#include "vec/levels.h"
#include "vec/rotation.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Marks a place in the temporary file. */
#define SPILLED ((uint64_t)1 << 63)

enum { LANES = 16 };

void engram_originals_init(engram_originals *originals, const engram_settings *settings)
{
    size_t size = settings->rerank == ENGRAM_VEC_RERANK_FLOAT
                      ? settings->dim * sizeof(float)
                      : engram_pad(settings->dim, ENGRAM_VEC_PADDING) + sizeof(float);
    size = settings->rerank == ENGRAM_VEC_RERANK_NONE ? 0 : engram_pad(size, 8) + sizeof(uint64_t);
    *originals = (engram_originals){settings->rerank, size, -1, -1};
}

void engram_originals_free(engram_originals *originals)
{
    if (originals->file >= 0) close(originals->file);
    if (originals->spill >= 0) close(originals->spill);
    originals->file = -1;
    originals->spill = -1;
}

static float dot_levels(const int8_t *levels, const float *x, size_t n)
{
    float sums[LANES] = {0}, sum = 0;
    for (size_t at = 0; at < n; at += LANES)
        for (size_t i = 0; i < LANES; i++) sums[i] += (float)levels[at + i] * x[at + i];
    for (size_t i = 0; i < LANES; i++) sum += sums[i];
    return sum;
}

void engram_original_pack(const engram_originals *originals, const engram_coder *coder, uint64_t id,
                          const float *vector, const float *rotated, void *out)
{
    size_t n_checked = originals->size - sizeof(uint64_t), n = coder->padded;
    memset(out, 0, n_checked);
    if (originals->kind == ENGRAM_VEC_RERANK_FLOAT) {
        memcpy(out, vector, coder->dim * sizeof *vector);
    } else if (engram_weigh(rotated, n, INT8_MAX, out) > 0) {
        float scale = (float)(engram_dot(rotated, rotated, n) / dot_levels(out, rotated, n));
        memcpy((char *)out + n, &scale, sizeof scale);
    }
    uint64_t checksum = engram_checksum(out, n_checked, id);
    memcpy((char *)out + n_checked, &checksum, sizeof checksum);
}

static engram_status open_spill(engram_originals *originals, engram_error *err)
{
    int fd = -1;
    engram_status st = engram_file_nameless(engram_spill_folder(), &fd, err);
    originals->spill = fd;
    return st;
}

engram_status engram_originals_spill(engram_originals *originals, const void *packed, size_t n,
                                     uint64_t *places, engram_error *err)
{
    engram_status st = originals->spill < 0 ? open_spill(originals, err) : ENGRAM_OK;
    /* Room is claimed by moving the file's offset, which forked processes share. */
    size_t size = n * originals->size;
    off_t end = st == ENGRAM_OK ? lseek(originals->spill, (off_t)size, SEEK_CUR) : 0;
    if (end < 0) st = engram_fail_errno(err, engram_spill_folder());
    uint64_t start = (uint64_t)end - size;
    if (st == ENGRAM_OK)
        st = engram_fd_write_at(originals->spill, engram_spill_folder(), packed, size, start, err);
    if (st != ENGRAM_OK) {
        engram_error_prefix(err, "the temporary file for reranking (set TMPDIR to move it)");
        return st;
    }
    for (size_t i = 0; i < n; i++) places[i] = SPILLED | (start + i * originals->size);
    return ENGRAM_OK;
}

engram_status engram_original_read(const engram_originals *originals, uint64_t place, uint64_t id,
                                   void *out, engram_error *err)
{
    engram_status st = engram_fd_read_at(place & SPILLED ? originals->spill : originals->file,
                                         "the index", out, originals->size, place & ~SPILLED, err);
    if (st != ENGRAM_OK) return st;
    uint64_t checksum;
    size_t n_checked = originals->size - sizeof checksum;
    memcpy(&checksum, (const char *)out + n_checked, sizeof checksum);
    if (checksum == engram_checksum(out, n_checked, id)) return ENGRAM_OK;
    return engram_fail(err, ENGRAM_ERR_CORRUPT,
                       "the index is damaged: the reranking data of id %" PRIu64
                       " fails its checksum; remove that id, and add it again",
                       id);
}

float engram_original_dot(const engram_coder *coder, const void *original, const float *rotated)
{
    float scale;
    memcpy(&scale, (const char *)original + coder->padded, sizeof scale);
    return scale * dot_levels(original, rotated, coder->padded);
}

static double squared_distance(const float *a, const float *b, size_t n)
{
    double sums[LANES] = {0}, sum = 0;
    for (size_t i = 0; i < n; i++) {
        double difference = (double)a[i] - b[i];
        sums[i % LANES] += difference * difference;
    }
    for (size_t i = 0; i < LANES; i++) sum += sums[i];
    return sum;
}

double engram_original_measure(const engram_coder *coder, const void *original, const float *query)
{
    size_t n = coder->dim;
    if (coder->metric == ENGRAM_VEC_L2) return -squared_distance(original, query, n);
    double product = engram_dot(original, query, n);
    if (coder->metric == ENGRAM_VEC_INNER_PRODUCT) return product;
    return product / sqrt(engram_dot(original, original, n) * engram_dot(query, query, n));
}
