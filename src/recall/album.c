#include "recall/album.h"

#include "base/number.h"
#include "recall/gallery.h"
#include "sketch/linear.h"

#include <math.h>
#include <stdlib.h>

enum { MAX_PROBES = 64, ROWS_AT_ONCE = 1024 };

static size_t row_size(const engram_album *album)
{
    return sizeof(float) + album->dim;
}

static size_t n_rows(const engram_album *album)
{
    return album->rows.size / row_size(album);
}

engram_status engram_album_add(engram_album *album, int64_t document, const float *vector,
                               bool bridged, engram_error *err)
{
    size_t n = engram_n_sheets(album);
    if (n == 0 || engram_album_sheet(album, n - 1)->document != document)
        engram_buffer_put(&album->sheets, &(engram_sheet){document, n_rows(album)},
                          sizeof(engram_sheet));
    engram_vector_put(&album->rows, vector, album->dim);
    if (album->rows.failed || album->sheets.failed) return engram_fail_nomem(err);

    engram_sheet *sheet = (engram_sheet *)album->sheets.data + engram_n_sheets(album) - 1;
    sheet->n_rows++;
    sheet->bridged |= bridged;
    return ENGRAM_OK;
}

static void get_row(const engram_album *album, size_t index, float *out)
{
    engram_reader r = {(const uint8_t *)album->rows.data + index * row_size(album),
                       row_size(album)};
    engram_vector_read(&r, out, album->dim);
}

static void get_unit_row(const engram_album *album, size_t index, float *out)
{
    get_row(album, index, out);
    for (size_t i = 0; i < album->dim; i++) out[i] -= album->centre[i];
    engram_vector_normalise(out, album->dim);
}

static void find_centre(engram_album *album)
{
    size_t n = n_rows(album);
    float share = 1 / (float)(n + ENGRAM_PRIOR_ROWS);
    for (size_t row = 0; row < n; row++) {
        get_row(album, row, album->scratch);
        engram_vector_add(album->centre, share, album->scratch, album->dim);
    }
}

static engram_status index_rows(engram_album *album, size_t first, engram_error *err)
{
    uint64_t ids[ROWS_AT_ONCE];
    engram_status st = ENGRAM_OK;
    for (size_t end = n_rows(album), n = 0; st == ENGRAM_OK && first < end; first += n) {
        n = engram_min(ROWS_AT_ONCE, end - first);
        for (size_t i = 0; i < n; i++) {
            ids[i] = first + i;
            get_unit_row(album, first + i, album->scratch + i * album->dim);
        }
        engram_vec_add_options options = {.size = sizeof options, .defer = first + n < end};
        st = engram_vec_add(album->index, album->scratch, n, album->dim, ids, &options, err);
    }
    return st;
}

engram_status engram_album_close(engram_album *album, size_t first, engram_vec_method method,
                                 uint32_t n_threads, engram_error *err)
{
    _Static_assert(ROWS_AT_ONCE > MAX_PROBES, "the scratch also holds the probes, and one row");
    album->centre = calloc(album->dim, sizeof *album->centre);
    album->scratch = calloc(ROWS_AT_ONCE * album->dim, sizeof *album->scratch);
    if (!album->centre || !album->scratch) return engram_fail_nomem(err);
    find_centre(album);

    engram_vec_options options = {.size = sizeof options,
                                  .n_threads = n_threads,
                                  .metric = ENGRAM_VEC_INNER_PRODUCT,
                                  .method = method};
    engram_status st = engram_vec_create(album->dim, &options, &album->index, err);
    if (st != ENGRAM_OK || first >= engram_n_sheets(album)) return st;
    return index_rows(album, engram_album_sheet(album, first)->first, err);
}

size_t engram_album_probes(const engram_album *album, size_t sheet, size_t n_probes, float *out)
{
    const engram_sheet *s = engram_album_sheet(album, sheet);
    size_t n = engram_min(n_probes, s->n_rows);
    for (size_t i = 0; i < n; i++)
        get_unit_row(album, s->first + (2 * i + 1) * s->n_rows / (2 * n), out + i * album->dim);
    return n;
}

size_t engram_album_owner(const engram_album *album, size_t row)
{
    size_t low = 0, high = engram_n_sheets(album);
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        *(engram_album_sheet(album, middle)->first <= row ? &low : &high) = middle;
    }
    return low;
}

/* How well the passages of one sheet are matched in another. */
static float coverage(engram_album *album, size_t seeker, size_t other)
{
    const engram_sheet *sheet = engram_album_sheet(album, other);
    float *row = album->scratch, *probes = row + album->dim, best[MAX_PROBES], sum = 0;
    size_t n = engram_album_probes(album, seeker, MAX_PROBES, probes);
    for (size_t i = 0; i < n; i++) best[i] = -1;
    for (size_t r = 0; r < sheet->n_rows; r++) {
        get_unit_row(album, sheet->first + r, row);
        for (size_t i = 0; i < n; i++)
            best[i] = fmaxf(best[i], engram_vector_dot(probes + i * album->dim, row, album->dim));
    }
    for (size_t i = 0; i < n; i++) sum += best[i];
    return sum / (float)n;
}

float engram_album_likeness(engram_album *album, size_t a, size_t b)
{
    /* Rounding must not keep a copy from a threshold of 1. */
    return roundf((coverage(album, a, b) + coverage(album, b, a)) / 2 * 1e4F) / 1e4F;
}

void engram_album_free(engram_album *album)
{
    engram_buffer_free(&album->sheets);
    engram_buffer_free(&album->rows);
    free(album->centre);
    free(album->scratch);
    engram_vec_close(album->index);
    *album = (engram_album){0};
}
