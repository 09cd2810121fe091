#include "kv/codebook.h"

#include "kv/kernels.h"

#include <math.h>
#include <stdlib.h>

static const engram_kind kind = {{'E', 'C', 'B', 'K'}, 1, "codebook"};

const engram_codec *engram_codec_of(engram_method method)
{
    static const engram_codec *const codecs[ENGRAM_N_METHODS] = {
        &engram_codec_f16, &engram_codec_int8, &engram_codec_hadamard, &engram_codec_cold};
    return codecs[method];
}

static float *new_floats(size_t n, float value)
{
    float *floats = calloc(n + 1, sizeof *floats);
    for (size_t i = 0; floats && i < n; i++) floats[i] = value;
    return floats;
}

static bool allocate(engram_codebook *book)
{
    size_t n = book->heads.n_channels;
    book->means = new_floats(n, 0);
    book->gains = new_floats(n, 1);
    if (!book->means || !book->gains) return false;
    if (book->method == ENGRAM_CODEC_HADAMARD) {
        book->bits = calloc(book->heads.n + 1, sizeof *book->bits);
        return book->bits != NULL;
    }
    book->deviations = new_floats(n, 1);
    book->basis = calloc(n + 1, sizeof *book->basis);
    return book->deviations && book->basis;
}

engram_codebook *engram_codebook_new(engram_method method, const engram_geometry *geometry)
{
    engram_codebook *book = calloc(1, sizeof *book);
    if (!book) return NULL;
    book->method = method;
    book->codec = *engram_codec_of(method);
    if (!book->codec.fitted) return book;

    book->codec.book = book;
    if (engram_heads_init(&book->heads, geometry) && allocate(book)) return book;
    engram_codebook_free(book);
    return NULL;
}

void engram_codebook_free(engram_codebook *book)
{
    if (!book) return;
    engram_heads_free(&book->heads);
    free(book->means);
    free(book->gains);
    free(book->bits);
    free(book->basis);
    free(book->deviations);
    engram_buffer_free(&book->bytes);
    free(book);
}

/* The basis is left as it will be read back. */
static void put_basis(engram_codebook *book)
{
    const engram_kv_kernels *kernels = engram_kv_kernels_get();
    for (size_t i = 0; i < book->heads.n_channels; i++) {
        engram_half row[ENGRAM_BLOCK];
        kernels->narrow(book->basis[i], ENGRAM_BLOCK, row);
        kernels->widen(row, ENGRAM_BLOCK, book->basis[i]);
        engram_buffer_put(&book->bytes, row, sizeof row);
    }
}

engram_status engram_codebook_seal(engram_codebook *book, const engram_geometry *geometry,
                                   const engram_digest *key, engram_error *err)
{
    engram_buffer *out = &book->bytes;
    size_t size = book->heads.n_channels * sizeof(float);
    engram_seal_start(out, &kind, key);
    engram_buffer_put_u32(out, book->method);
    engram_buffer_put_f32(out, book->losses.own);
    engram_buffer_put_f32(out, book->losses.f16);
    engram_buffer_put_f32(out, book->losses.int8);
    engram_shape_put(out, geometry);
    if (book->means) engram_buffer_put(out, book->means, size);
    if (book->gains) engram_buffer_put(out, book->gains, size);
    if (book->bits) engram_buffer_put(out, book->bits, book->heads.n);
    if (book->deviations) engram_buffer_put(out, book->deviations, size);
    if (book->basis) put_basis(book);

    engram_status st = engram_seal_finish(out, err);
    if (st == ENGRAM_OK) book->id = engram_digest_of(out->data, out->size);
    return st;
}

static void expect_sizes(engram_reader *r, const float *floats, size_t n, float least, float most)
{
    size_t n_within = 0;
    for (size_t i = 0; i < n; i++)
        n_within += fabsf(floats[i]) >= least && fabsf(floats[i]) <= most;
    if (n_within < n) r->failed = true;
}

static void read_floats(engram_reader *r, float *out, size_t n, float least)
{
    engram_read_bytes(r, out, n * sizeof *out);
    expect_sizes(r, out, n, least, ENGRAM_CODEBOOK_RANGE);
}

static void read_bits(engram_reader *r, engram_codebook *book)
{
    engram_read_bytes(r, book->bits, book->heads.n);
    for (size_t i = 0; i < book->heads.n; i++)
        if (book->bits[i] < ENGRAM_MIN_BITS || book->bits[i] > ENGRAM_MAX_BITS) r->failed = true;
}

static void read_basis(engram_reader *r, engram_codebook *book)
{
    const engram_kv_kernels *kernels = engram_kv_kernels_get();
    for (size_t i = 0; i < book->heads.n_channels; i++) {
        engram_half row[ENGRAM_BLOCK];
        engram_read_bytes(r, row, sizeof row);
        kernels->widen(row, ENGRAM_BLOCK, book->basis[i]);
        expect_sizes(r, book->basis[i], ENGRAM_BLOCK, 0, 1);
    }
}

static void read_body(engram_reader *r, const engram_geometry *geometry, engram_codebook *book)
{
    size_t n = book->heads.n_channels;
    read_floats(r, &book->losses.own, 1, 0);
    read_floats(r, &book->losses.f16, 1, 0);
    read_floats(r, &book->losses.int8, 1, 0);
    engram_shape_expect(r, geometry);
    if (book->means) read_floats(r, book->means, n, 0);
    if (book->gains) read_floats(r, book->gains, n, 1 / ENGRAM_CODEBOOK_RANGE);
    if (book->bits) read_bits(r, book);
    if (book->deviations) read_floats(r, book->deviations, n, 0);
    if (book->basis) read_basis(r, book);
}

engram_status engram_codebook_open(const void *bytes, size_t size, const engram_geometry *geometry,
                                   const engram_digest *key, engram_codebook **out,
                                   engram_error *err)
{
    *out = NULL;
    engram_reader r;
    engram_status st = engram_seal_open(bytes, size, &kind, key, &r, err);
    if (st != ENGRAM_OK) return st;
    engram_method method = (engram_method)engram_read_below(&r, ENGRAM_N_METHODS);
    engram_codebook *book = engram_codebook_new(method, geometry);
    if (!book) return engram_fail_nomem(err);

    read_body(&r, geometry, book);
    if (engram_reader_done(&r)) {
        engram_buffer_put(&book->bytes, bytes, size);
        book->id = engram_digest_of(bytes, size);
        st = engram_buffer_status(&book->bytes, err);
    } else {
        st = engram_fail_malformed(err, &kind);
    }
    if (st == ENGRAM_OK)
        *out = book;
    else
        engram_codebook_free(book);
    return st;
}
