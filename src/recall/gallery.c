#include "recall/gallery.h"

#include "base/number.h"
#include "sketch/linear.h"
#include "store/vectors.h"

#include <stdlib.h>

enum { ROWS_AT_ONCE = 4096 };

typedef struct {
    engram_gallery *gallery;
    uint64_t ids[ROWS_AT_ONCE];
    size_t n_held;
    float rows[];
} loader;

static float *next_row(loader *l)
{
    return l->rows + l->n_held * l->gallery->space.dim;
}

static engram_status add_to_centre(int64_t passage, const engram_digest *digest, const void *bytes,
                                   size_t size, void *user, engram_error *err)
{
    (void)passage, (void)err;
    loader *l = user;
    engram_gallery *g = l->gallery;
    if (!bytes || engram_vector_decode(&g->space, digest, bytes, size, l->rows, NULL) != ENGRAM_OK)
        return ENGRAM_OK;
    for (size_t i = 0; i < g->space.dim; i++) g->centre[i] += l->rows[i];
    g->n_rows++;
    return ENGRAM_OK;
}

static void place(const engram_gallery *gallery, float *vector)
{
    for (size_t i = 0; i < gallery->space.dim; i++) vector[i] -= gallery->centre[i];
    engram_vector_normalise(vector, gallery->space.dim);
}

static engram_status flush(loader *l, engram_error *err)
{
    size_t n = l->n_held;
    l->n_held = 0;
    l->gallery->n_rows += n;
    if (n == 0) return ENGRAM_OK;
    return engram_vec_add(l->gallery->index, l->rows, n, l->gallery->space.dim, l->ids, NULL, err);
}

static engram_status add_row(int64_t passage, const engram_digest *digest, const void *bytes,
                             size_t size, void *user, engram_error *err)
{
    loader *l = user;
    engram_gallery *g = l->gallery;
    if (bytes &&
        engram_vector_decode(&g->space, digest, bytes, size, next_row(l), NULL) == ENGRAM_OK) {
        place(g, next_row(l));
        l->ids[l->n_held++] = (uint64_t)passage;
        return l->n_held == ROWS_AT_ONCE ? flush(l, err) : ENGRAM_OK;
    }
    g->n_unread++;
    if (bytes) engram_buffer_put(&g->damaged, digest, sizeof *digest);
    return engram_buffer_status(&g->damaged, err);
}

/* Makes the sum of the rows into their centre. */
static void find_centre(engram_gallery *gallery)
{
    for (size_t i = 0; i < gallery->space.dim; i++)
        gallery->centre[i] /= (float)(gallery->n_rows + ENGRAM_PRIOR_ROWS);
}

static engram_status fill(loader *l, engram_store *store, const engram_scope *scope,
                          const engram_gallery_source *source, engram_error *err)
{
    engram_gallery *g = l->gallery;
    /* The index lasts only as long as the process, which would not repay fitting it. */
    engram_vec_options options = {.size = sizeof options,
                                  .n_threads = source->n_threads,
                                  .metric = ENGRAM_VEC_INNER_PRODUCT,
                                  .method = ENGRAM_VEC_SCAN};
    engram_status st = engram_vec_create(g->space.dim, &options, &g->index, err);
    if (st == ENGRAM_OK && source->centred)
        st = engram_store_each_keys(store, scope, source->reader, add_to_centre, l, err);
    find_centre(g);
    g->n_rows = 0;
    if (st == ENGRAM_OK) st = engram_store_each_keys(store, scope, source->reader, add_row, l, err);
    return st == ENGRAM_OK ? flush(l, err) : st;
}

static engram_status load(engram_gallery *gallery, engram_store *store, const engram_scope *scope,
                          const engram_gallery_source *source, engram_error *err)
{
    loader *l = calloc(1, sizeof *l + ROWS_AT_ONCE * source->space.dim * sizeof *l->rows);
    if (!l) return engram_fail_nomem(err);
    l->gallery = gallery;
    engram_status st = fill(l, store, scope, source, err);
    free(l);
    return st;
}

static engram_status survey(engram_gallery *g, engram_store *store, const engram_scope *scope,
                            engram_error *err)
{
    engram_vector_survey found = {g->space.dim, g->centred ? g->centre : NULL};
    engram_status st = engram_store_survey_vectors(store, scope, g->reader, &found, err);
    g->n_rows = found.n_vectors;
    g->n_unread = found.n_passages - found.n_vectors;
    find_centre(g);
    return st;
}

engram_status engram_gallery_stock(engram_gallery *gallery, engram_store *store,
                                   const engram_scope *scope, const engram_gallery_source *source,
                                   bool *loaded, engram_error *err)
{
    engram_digest contents;
    engram_status st = engram_name_contents(store, scope, &source->space.name, &contents, err);
    *loaded = !engram_digest_equal(&contents, &gallery->contents);
    if (st != ENGRAM_OK || !*loaded) return st;

    engram_gallery_free(gallery);
    gallery->space = source->space;
    gallery->reader = source->reader;
    gallery->centred = source->centred;
    gallery->centre = calloc(source->space.dim, sizeof *gallery->centre);
    if (!gallery->centre) return engram_fail_nomem(err);
    st = engram_store_searches_vectors(store) ? survey(gallery, store, scope, err)
                                              : load(gallery, store, scope, source, err);
    if (st == ENGRAM_OK)
        gallery->contents = contents;
    else
        engram_gallery_free(gallery);
    return st;
}

static engram_status search_index(const engram_gallery *gallery, const float *query, size_t k,
                                  engram_buffer *scored, engram_error *err)
{
    size_t n_found = 0;
    uint64_t *ids = calloc(k, sizeof *ids);
    float *scores = calloc(k, sizeof *scores);
    engram_status st = ids && scores ? ENGRAM_OK : engram_fail_nomem(err);
    if (st == ENGRAM_OK)
        st = engram_vec_search(gallery->index, query, 1, gallery->space.dim, k, NULL, ids, scores,
                               &n_found, err);
    for (size_t i = 0; st == ENGRAM_OK && i < n_found; i++)
        engram_buffer_put(scored, &(engram_scored){(int64_t)ids[i], scores[i]},
                          sizeof(engram_scored));
    free(ids);
    free(scores);
    return st == ENGRAM_OK ? engram_buffer_status(scored, err) : st;
}

engram_status engram_gallery_nearest(const engram_gallery *gallery, engram_store *store,
                                     const engram_scope *scope, const float *query, size_t k,
                                     engram_buffer *scored, engram_error *err)
{
    const engram_gallery *g = gallery;
    k = engram_min(k, g->n_rows);
    if (k == 0) return ENGRAM_OK;
    float *placed = calloc(g->space.dim, sizeof *placed);
    if (!placed) return engram_fail_nomem(err);
    memcpy(placed, query, g->space.dim * sizeof *placed);
    place(g, placed);
    engram_vector_search search = {g->reader, g->space.dim, k, placed,
                                   g->centred ? g->centre : NULL};
    engram_status st = g->index ? search_index(g, placed, k, scored, err)
                                : engram_store_nearest(store, scope, &search, scored, err);
    free(placed);
    return st;
}

void engram_gallery_free(engram_gallery *gallery)
{
    engram_vec_close(gallery->index);
    free(gallery->centre);
    engram_buffer_free(&gallery->damaged);
    *gallery = (engram_gallery){0};
}
