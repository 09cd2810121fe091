/* Grouping documents that are nearly the same. Each is compared with a group's original, and never
 * with its other members, so a chain of small differences cannot join unlike documents. */
#include "recall/album.h"

#include "base/number.h"

#include <stdlib.h>

enum {
    N_PROBES = 8, /* most passages of a duplicate have a twin, so a few will find it */
    DEPTH = 16,
    MAX_BATCH = 256 /* probes that share a pass over the index */
};

#define SLACK 0.05F /* for the error of the index's estimates */

typedef struct {
    engram_album *album;
    float threshold;
    engram_likeness *originals;
    size_t *tried_by; /* by sheet, counting from 1 */
    bool *has_copies;
    size_t seekers[MAX_BATCH], n_probes;
    uint64_t rows[MAX_BATCH * DEPTH];
    float scores[MAX_BATCH * DEPTH];
    float probes[];
} sorter;

/* Either may be the later: the copies of a common text need not all find its first. */
static void try_pair(sorter *s, size_t seeker, size_t found)
{
    size_t a = s->originals[seeker].sheet, b = s->originals[found].sheet;
    size_t original = engram_min(a, b), copy = engram_max(a, b);
    if (a == b || s->has_copies[copy] || s->tried_by[b] == seeker + 1) return;
    s->tried_by[b] = seeker + 1;
    float score = engram_album_likeness(s->album, original, copy);
    if (score < s->threshold) return;
    s->originals[copy] = (engram_likeness){original, score};
    s->has_copies[original] = true;
}

static engram_status flush(sorter *s, engram_error *err)
{
    size_t n_found = 0;
    engram_status st = engram_vec_search(s->album->index, s->probes, s->n_probes, s->album->dim,
                                         DEPTH, NULL, s->rows, s->scores, &n_found, err);
    for (size_t probe = 0; st == ENGRAM_OK && probe < s->n_probes; probe++)
        for (size_t i = probe * DEPTH; i < probe * DEPTH + n_found; i++)
            if (s->scores[i] >= s->threshold - SLACK)
                try_pair(s, s->seekers[probe], engram_album_owner(s->album, s->rows[i]));
    s->n_probes = 0;
    return st;
}

static engram_status sort_all(sorter *s, const engram_observer *observer, engram_error *err)
{
    size_t n = engram_n_sheets(s->album);
    engram_status st = ENGRAM_OK;
    for (size_t sheet = 0; st == ENGRAM_OK && sheet < n; sheet++) {
        float *room = s->probes + s->n_probes * s->album->dim;
        for (size_t i = engram_album_probes(s->album, sheet, N_PROBES, room); i > 0; i--)
            s->seekers[s->n_probes++] = sheet;
        if (s->n_probes + N_PROBES <= MAX_BATCH && sheet + 1 < n) continue;
        st = flush(s, err);
        if (st == ENGRAM_OK) st = engram_poll(observer, err);
        if (st == ENGRAM_OK) engram_progress(observer, "comparing", "documents", sheet + 1, n);
    }
    return st;
}

engram_status engram_album_duplicates(engram_album *album, float threshold,
                                      const engram_observer *observer, engram_likeness *originals,
                                      engram_error *err)
{
    size_t n = engram_n_sheets(album);
    for (size_t i = 0; i < n; i++) originals[i] = (engram_likeness){i, 1};
    sorter *s = calloc(1, sizeof *s + MAX_BATCH * album->dim * sizeof *s->probes);
    if (!s) return engram_fail_nomem(err);
    s->album = album;
    s->threshold = threshold;
    s->originals = originals;
    s->tried_by = calloc(n + 1, sizeof *s->tried_by);
    s->has_copies = calloc(n + 1, sizeof *s->has_copies);
    engram_status st =
        s->tried_by && s->has_copies ? sort_all(s, observer, err) : engram_fail_nomem(err);
    free(s->tried_by);
    free(s->has_copies);
    free(s);
    return st;
}
