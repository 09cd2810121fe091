/* The transform codec. Channels are scaled so that an error costs the same in each, turned to their
 * principal axes, rounded to one step, and entropy coded. So bits go where they do the most good,
 * and each piece takes whatever step makes it ENGRAM_COLD_RATIO times smaller than f16.
 *
 * A layer is a u32 size, and in it an f32 step and the coefficients as [head][token][dim]. */
#include "kv/codebook.h"

#include "base/number.h"
#include "kv/entropy.h"
#include "kv/tile.h"

#include <math.h>
#include <stdlib.h>

#define MAX_STEP 0x1p20F

/* Between the tile's rows and its spare ones, which hold the coefficients. */
static void transform(const engram_codebook *book, const engram_head *head, const engram_tile *tile,
                      bool forward)
{
    for (size_t at = 0; at < head->dim; at += ENGRAM_BLOCK) {
        const float *basis = (const float *)(book->basis + head->channel + at);
        size_t n = engram_min(ENGRAM_BLOCK, head->dim - at);
        if (forward)
            tile->kernels->mix(basis, 1, ENGRAM_BLOCK, n, tile->rows + at, tile->spare + at);
        else
            tile->kernels->mix(basis, ENGRAM_BLOCK, 1, n, tile->spare + at, tile->rows + at);
    }
}

static void start_activities(const engram_codebook *book, const engram_head *head, float step,
                             uint32_t *out)
{
    for (size_t i = 0; i < head->dim; i++)
        out[i] = engram_activity_of(book->deviations[head->channel + i] / step);
}

/* ---- Encoding ---- */

typedef struct {
    const engram_codebook *book;
    const engram_geometry *geometry;
    size_t n_tokens;
    float *coefficients; /* [head][token][dim] */
    engram_buffer notes;
} draft;

static void analyse(const draft *d, const engram_head *head, const engram_tile *tile)
{
    const float *means = d->book->means + head->channel, *gains = d->book->gains + head->channel;
    float *out = d->coefficients + head->channel * d->n_tokens;
    for (size_t done = 0; done < d->n_tokens; done += ENGRAM_STRIP) {
        size_t n = engram_min(ENGRAM_STRIP, d->n_tokens - done);
        engram_tile_gather(tile, head, done, n);
        for (size_t i = 0; i < head->dim; i++) {
            float mean = means[i], factor = 1 / gains[i];
            for (size_t lane = 0; lane < ENGRAM_STRIP; lane++)
                tile->rows[i].of[lane] = (tile->rows[i].of[lane] - mean) * factor;
        }
        transform(d->book, head, tile, true);
        for (size_t lane = 0; lane < n; lane++)
            for (size_t i = 0; i < head->dim; i++) *out++ = tile->spare[i].of[lane];
    }
}

static void note_head(draft *d, const engram_head *head, float step)
{
    uint32_t activities[ENGRAM_MAX_HEAD_DIM];
    int32_t numbers[ENGRAM_MAX_HEAD_DIM];
    const float *next = d->coefficients + head->channel * d->n_tokens;
    float inverse = 1 / step;
    start_activities(d->book, head, step, activities);
    for (size_t token = 0; token < d->n_tokens; token++, next += head->dim) {
        for (size_t i = 0; i < head->dim; i++) {
            float x = next[i] * inverse;
            x = x < ENGRAM_ENTROPY_MAX ? x : ENGRAM_ENTROPY_MAX;
            x = x > -ENGRAM_ENTROPY_MAX ? x : -ENGRAM_ENTROPY_MAX;
            numbers[i] = (int32_t)engram_round(x);
        }
        engram_entropy_note(&d->notes, numbers, activities, head->dim);
    }
}

static void write_layer(draft *d, size_t layer, float step, engram_buffer *out)
{
    const engram_heads *heads = &d->book->heads;
    for (size_t h = heads->starts[layer]; h < heads->starts[layer + 1]; h++)
        note_head(d, &heads->all[h], step);

    engram_buffer_put_u32(out, 0);
    size_t start = out->size, least = engram_least_size(d->geometry, layer, d->n_tokens);
    engram_buffer_put_f32(out, step);
    engram_entropy_write(&d->notes, out);
    while (!out->failed && out->size - start < least) engram_buffer_put_u32(out, 0);
    uint32_t size = (uint32_t)(out->size - start);
    if (!out->failed) memcpy((uint8_t *)out->data + start - sizeof size, &size, sizeof size);
}

/* Doubling the step saves nearly a bit a number, so the second try is seldom far out. */
static void write_to_fit(draft *d, engram_buffer *out)
{
    enum { MAX_TRIES = 8, TRIES_TO_FILL = 3 };
    size_t start = out->size, n_numbers = d->n_tokens * d->book->heads.n_channels;
    size_t room = n_numbers * sizeof(engram_half) / ENGRAM_COLD_RATIO;
    /* In a piece of a few tokens, headers and sinks would leave nothing for the numbers. */
    size_t headers = start + d->geometry->n_layers * sizeof(uint32_t[2 + ENGRAM_ENTROPY_WAYS]);
    room = engram_max(room, headers + room / 2);

    float step = 1;
    for (int tries = 1; !out->failed; tries++) {
        engram_buffer_truncate(out, start);
        for (size_t i = 0; i < d->geometry->n_layers; i++) write_layer(d, i, step, out);
        float excess = ((float)out->size - (float)room) * 8 / (float)n_numbers; /* in bits */
        if (tries == MAX_TRIES || (excess <= 0 && (excess > -0.06F || tries >= TRIES_TO_FILL)))
            break;
        step = fmaxf(fminf(step * exp2f((excess + 0.02F) / 0.85F), MAX_STEP), 1 / MAX_STEP);
    }
}

static bool encode_whole(const engram_layer_job *job, engram_buffer *out)
{
    const engram_codebook *book = job->codec->book;
    draft d = {book, job->state->geometry, job->n_tokens,
               calloc(job->n_tokens * book->heads.n_channels + 1, sizeof(float))};
    engram_tile tile = {job->state, job->rotor};
    bool ok = engram_tile_init(&tile) && d.coefficients;
    for (size_t h = 0; ok && h < book->heads.n; h++) analyse(&d, &book->heads.all[h], &tile);
    if (ok) write_to_fit(&d, out);
    engram_tile_free(&tile);
    engram_buffer_free(&d.notes);
    free(d.coefficients);
    return ok;
}

/* ---- Decoding ---- */

static void decode_head(const engram_layer_job *job, const engram_head *head, float step,
                        const engram_tile *tile, engram_entropy_reader *r)
{
    const engram_codebook *book = job->codec->book;
    uint32_t activities[ENGRAM_MAX_HEAD_DIM];
    int32_t numbers[ENGRAM_MAX_HEAD_DIM];
    start_activities(book, head, step, activities);
    for (size_t done = 0; done < job->n_tokens; done += ENGRAM_STRIP) {
        size_t n = engram_min(ENGRAM_STRIP, job->n_tokens - done);
        for (size_t lane = 0; lane < n; lane++) {
            engram_entropy_read(r, numbers, activities, head->dim);
            for (size_t i = 0; i < head->dim; i++)
                tile->spare[i].of[lane] = (float)numbers[i] * step;
        }
        transform(book, head, tile, false);
        engram_tile_scatter(tile, head, book->gains + head->channel, book->means + head->channel,
                            job->first + done, n);
    }
}

static bool decode(const engram_layer_job *job, const uint8_t *in, size_t size)
{
    const engram_heads *heads = &job->codec->book->heads;
    engram_reader header = {in, size, false};
    float step = fmaxf(fminf(engram_read_f32(&header), MAX_STEP), 1 / MAX_STEP);
    engram_entropy_reader r = engram_entropy_open(header.next, header.left);

    engram_tile tile = {job->state, job->rotor};
    bool ok = engram_tile_init(&tile);
    for (size_t h = heads->starts[job->layer]; ok && h < heads->starts[job->layer + 1]; h++)
        decode_head(job, &heads->all[h], step, &tile, &r);
    engram_tile_free(&tile);
    return ok;
}

const engram_codec engram_codec_cold = {
    .kind = {{'E', 'K', 'V', 'C'}, 1, "stored KV"},
    .movable = true,
    .fitted = true,
    .encode_whole = encode_whole,
    .decode = decode,
};
