/* The documents that are most like one. The index proposes them, and exact cosines decide. */
#include "recall/album.h"

#include "base/number.h"

#include <stdlib.h>

enum {
    N_PROBES = 64,
    MIN_DEPTH = 64, /* the rows that each probe finds at first */
    N_SPARE = 16    /* candidates beyond twice those wanted */
};

static int best_first(const void *a, const void *b)
{
    const engram_likeness *x = a, *y = b;
    if (x->score != y->score) return x->score > y->score ? -1 : 1;
    return (x->sheet > y->sheet) - (x->sheet < y->sheet);
}

typedef struct {
    engram_album *album;
    float *probes;
    size_t n_probes;
    engram_likeness *votes; /* by sheet */
    size_t *last_voter;     /* by sheet, counting from 1 */
    size_t n_voters, n_candidates;
    bool exhausted;
} ballot;

/* A probe gives a sheet what its nearest row there has over the last row found. */
static void count_votes(ballot *b, const uint64_t *rows, const float *scores, size_t n)
{
    b->n_voters++;
    for (size_t i = 0; i < n; i++) {
        size_t sheet = engram_album_owner(b->album, rows[i]);
        if (b->last_voter[sheet] == b->n_voters) continue;
        b->n_candidates += b->last_voter[sheet] == 0;
        b->last_voter[sheet] = b->n_voters;
        b->votes[sheet].score += scores[i] - scores[n - 1];
    }
}

static engram_status vote(ballot *b, size_t depth, engram_error *err)
{
    size_t dim = b->album->dim, n_found = 0;
    uint64_t *rows = calloc(depth, sizeof *rows);
    float *scores = calloc(depth, sizeof *scores);
    engram_status st = rows && scores ? ENGRAM_OK : engram_fail_nomem(err);
    for (size_t i = 0; st == ENGRAM_OK && i < b->n_probes; i++) {
        st = engram_vec_search(b->album->index, b->probes + i * dim, 1, dim, depth, NULL, rows,
                               scores, &n_found, err);
        if (st == ENGRAM_OK) count_votes(b, rows, scores, n_found);
    }
    b->exhausted = n_found < depth;
    free(rows);
    free(scores);
    return st;
}

static void elect(ballot *b, size_t sheet, size_t n_wanted, size_t k, engram_buffer *out)
{
    size_t n = 0;
    for (size_t i = 0; i < engram_n_sheets(b->album); i++)
        if (b->last_voter[i] && i != sheet) b->votes[n++] = (engram_likeness){i, b->votes[i].score};
    qsort(b->votes, n, sizeof *b->votes, best_first);
    n = engram_min(n, n_wanted);
    for (size_t i = 0; i < n; i++)
        b->votes[i].score = engram_album_likeness(b->album, sheet, b->votes[i].sheet);
    qsort(b->votes, n, sizeof *b->votes, best_first);
    engram_buffer_put(out, b->votes, engram_min(n, k) * sizeof *b->votes);
}

engram_status engram_album_nearest(engram_album *album, size_t sheet, size_t k, engram_buffer *out,
                                   engram_error *err)
{
    size_t n = engram_n_sheets(album), n_wanted = 2 * engram_min(k, n) + N_SPARE;
    ballot b = {.album = album,
                .probes = calloc(N_PROBES * album->dim, sizeof *b.probes),
                .votes = calloc(n, sizeof *b.votes),
                .last_voter = calloc(n, sizeof *b.last_voter)};
    engram_status st = b.probes && b.votes && b.last_voter ? ENGRAM_OK : engram_fail_nomem(err);
    if (st == ENGRAM_OK) b.n_probes = engram_album_probes(album, sheet, N_PROBES, b.probes);

    /* A few long documents may hold all the nearest rows. */
    for (size_t depth = engram_max(MIN_DEPTH, n_wanted);
         st == ENGRAM_OK && !b.exhausted && b.n_candidates < n_wanted; depth *= 8)
        st = vote(&b, depth, err);
    if (st == ENGRAM_OK) elect(&b, sheet, n_wanted, k, out);
    free(b.probes);
    free(b.votes);
    free(b.last_voter);
    return st == ENGRAM_OK ? engram_buffer_status(out, err) : st;
}
