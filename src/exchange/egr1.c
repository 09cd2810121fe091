#include "exchange/egr1.h"

#include "base/reader.h"
#include "base/utf8.h"
#include "exchange/fault.h"
#include "exchange/halves.h"

enum { VERSION = 1, VERSION_AT = 4, LENGTHS_AT = 95, USUAL_RANK = 116, CENTRE_DIM = 128 };

static const char magic[] = {'E', 'G', 'R', '1'};

bool engram_egr1_recognise(const void *bytes, size_t n)
{
    return n >= sizeof magic && memcmp(bytes, magic, sizeof magic) == 0;
}

static void put_u16(engram_buffer *out, size_t value)
{
    engram_buffer_put(out, &(uint16_t){(uint16_t)value}, sizeof(uint16_t));
}

static void put_zeros(engram_buffer *out, size_t n)
{
    void *room = engram_buffer_extend(out, n);
    if (room) memset(room, 0, n);
}

/* The package cannot read these fields unless they are ASCII. */
static void put_field(engram_buffer *out, const char *text, size_t width)
{
    size_t n = strlen(text);
    for (size_t i = 0; i < n; i++) engram_buffer_put(out, text[i] & 0x80 ? "?" : text + i, 1);
    put_zeros(out, width - n);
}

engram_status engram_egr1_write(const engram_egr1 *file, engram_buffer *out, engram_error *err)
{
    engram_buffer_put(out, magic, sizeof magic);
    engram_buffer_put(out, &(uint8_t){VERSION}, 1);
    put_field(out, file->corpus_hash, sizeof file->corpus_hash - 1);
    put_field(out, file->created, sizeof file->created - 1);
    put_field(out, file->model, sizeof file->model - 1);
    put_u16(out, USUAL_RANK);
    put_zeros(out, 4); /* the basis's corpus and layers */
    engram_buffer_put_u32(out, file->length);
    engram_buffer_put_f32(out, file->norm);
    put_zeros(out, 8); /* scs and margin_proof */
    put_u16(out, strlen(file->description));
    put_u16(out, strlen(file->id));
    put_u16(out, file->fourier.dim);
    put_u16(out, 0);               /* local_density */
    engram_buffer_put_f32(out, 1); /* eigenform_score */

    put_zeros(out, (2 * USUAL_RANK + CENTRE_DIM) * sizeof(engram_half));
    engram_buffer_puts(out, file->description);
    engram_buffer_puts(out, file->id);
    engram_buffer_put(out, file->fourier.halves, file->fourier.dim * sizeof(engram_half));
    if (file->fourier_v2.dim > 0) {
        put_zeros(out, 1); /* confusion_flag */
        put_u16(out, file->fourier_v2.dim);
        engram_buffer_put(out, file->fourier_v2.halves, file->fourier_v2.dim * sizeof(engram_half));
    }
    return engram_buffer_status(out, err);
}

static size_t read_u16(engram_reader *r)
{
    uint16_t value;
    engram_read_bytes(r, &value, sizeof value);
    return value;
}

/* The package cuts by bytes, which may split the last character. */
static void read_text(engram_reader *r, char *out, size_t n)
{
    engram_read_bytes(r, out, n);
    n = engram_utf8_whole(out, strnlen(out, n));
    out[n] = '\0';
    engram_utf8_scrub(out, n);
}

/* Up to the Fourier vector, of which it sets the size. */
static engram_status read_front(engram_reader *r, engram_egr1 *out, engram_error *err)
{
    size_t n = r->left;
    const uint8_t *start = engram_take(r, 1, VERSION_AT + 1);
    if (start && start[VERSION_AT] != VERSION)
        return engram_fail_at(err, ENGRAM_ERR_UNSUPPORTED, VERSION_AT,
                              "EGR1 of version %u; this Engram reads %d", start[VERSION_AT],
                              VERSION);
    read_text(r, out->corpus_hash, sizeof out->corpus_hash - 1);
    read_text(r, out->created, sizeof out->created - 1);
    read_text(r, out->model, sizeof out->model - 1);
    size_t rank = read_u16(r);
    out->has_basis = engram_read_u32(r) != 0;
    out->length = engram_read_u32(r);
    out->norm = engram_read_f32(r);
    engram_take(r, 2, sizeof(float));
    size_t n_description = read_u16(r), n_id = read_u16(r);
    out->fourier.dim = read_u16(r);
    engram_take(r, 1, sizeof(uint16_t) + sizeof(float));
    if (r->failed) return engram_fail_cut(err, n, "the header");
    if (n_description > ENGRAM_EGR1_MAX_DESCRIPTION || n_id > ENGRAM_EGR1_MAX_ID)
        return engram_fail_at(err, ENGRAM_ERR_CORRUPT, LENGTHS_AT,
                              "a description of %zu bytes, or an id of %zu, is too long",
                              n_description, n_id);

    if (!engram_take(r, 2 * rank + CENTRE_DIM, sizeof(engram_half)))
        return engram_fail_cut(err, n, "the SVD vectors");
    read_text(r, out->description, n_description);
    read_text(r, out->id, n_id);
    return r->failed ? engram_fail_cut(err, n, "the description or the id") : ENGRAM_OK;
}

static engram_status read_vector(engram_reader *r, const void *file, size_t n,
                                 engram_egr1_vector *vector, engram_error *err)
{
    size_t at = n - r->left;
    vector->halves = engram_take(r, vector->dim, sizeof(engram_half));
    if (r->failed) return engram_fail_cut(err, n, "a Fourier vector");
    return engram_halves_check(file, at, vector->dim, err);
}

engram_status engram_egr1_parse(const void *bytes, size_t n, engram_egr1 *out, engram_error *err)
{
    *out = (engram_egr1){0};
    engram_reader r = {bytes, n};
    engram_status st = read_front(&r, out, err);
    if (st == ENGRAM_OK) st = read_vector(&r, bytes, n, &out->fourier, err);
    if (st != ENGRAM_OK || r.left == 0) return st;

    engram_take(&r, 1, 1); /* confusion_flag */
    out->fourier_v2.dim = read_u16(&r);
    st = read_vector(&r, bytes, n, &out->fourier_v2, err);
    if (st != ENGRAM_OK || r.left == 0) return st;
    return engram_fail_at(err, ENGRAM_ERR_CORRUPT, n - r.left, "more follows the certificate");
}
