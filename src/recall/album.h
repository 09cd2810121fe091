/* Documents as their passages' vectors, and how alike two documents are.
 *
 * A mean of vectors would make all long documents look the same. So each passage finds its nearest
 * in the other document, and the likeness is the mean of those cosines, taken both ways. */
#ifndef ENGRAM_RECALL_ALBUM_H
#define ENGRAM_RECALL_ALBUM_H

#include "base/buffer.h"
#include "base/observer.h"
#include "engram_vec.h"

typedef struct {
    int64_t document;
    size_t first, n_rows;
    bool bridged; /* some of its vectors came from another space */
} engram_sheet;

/* Start from {.dim}. Add, then close, then compare. */
typedef struct {
    size_t dim;
    engram_buffer sheets;
    engram_buffer rows; /* as engram_vector_put() leaves them */
    float *centre;      /* taken off every row, as in a gallery */
    float *scratch;
    engram_vec *index; /* of unit rows, by their numbers */
} engram_album;

static inline size_t engram_n_sheets(const engram_album *album)
{
    return album->sheets.size / sizeof(engram_sheet);
}

static inline const engram_sheet *engram_album_sheet(const engram_album *album, size_t index)
{
    return (const engram_sheet *)album->sheets.data + index;
}

/* A document's vectors are added one after another. */
engram_status engram_album_add(engram_album *album, int64_t document, const float *vector,
                               bool bridged, engram_error *err);

/* Indexes the sheets from `first` on; those before can seek, but not be found. `method` suits the
 * number of searches to come. */
engram_status engram_album_close(engram_album *album, size_t first, engram_vec_method method,
                                 uint32_t n_threads, engram_error *err);

/* From -1 to 1. Of a long document, a sample of the passages do the seeking. */
float engram_album_likeness(engram_album *album, size_t a, size_t b);

typedef struct {
    size_t sheet;
    float score;
} engram_likeness;

/* Appends an engram_likeness for each of the k sheets that are most like one, best first. */
engram_status engram_album_nearest(engram_album *album, size_t sheet, size_t k, engram_buffer *out,
                                   engram_error *err);

/* For each sheet, writes the earlier one that it duplicates, which duplicates none; or itself. */
engram_status engram_album_duplicates(engram_album *album, float threshold,
                                      const engram_observer *observer, engram_likeness *originals,
                                      engram_error *err);

void engram_album_free(engram_album *album);

/* ---- For the two searches ---- */

/* Writes up to n_probes unit rows, evenly spread through a sheet, and returns their number. */
size_t engram_album_probes(const engram_album *album, size_t sheet, size_t n_probes, float *out);

/* The sheet that a row belongs to. */
size_t engram_album_owner(const engram_album *album, size_t row);

#endif
