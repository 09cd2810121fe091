#include "recall/gallery.h"

#include "base/number.h"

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

static engram_status load(loader *l, engram_store *store, const engram_scope *scope,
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
    for (size_t i = 0; i < g->space.dim; i++)
        g->centre[i] /= (float)(g->n_rows + ENGRAM_PRIOR_ROWS);
    g->n_rows = 0;
    if (st == ENGRAM_OK) st = engram_store_each_keys(store, scope, source->reader, add_row, l, err);
    return st == ENGRAM_OK ? flush(l, err) : st;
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
    gallery->centre = calloc(source->space.dim, sizeof *gallery->centre);
    loader *l = calloc(1, sizeof *l + ROWS_AT_ONCE * source->space.dim * sizeof *l->rows);
    if (l) l->gallery = gallery;
    st = l && gallery->centre ? load(l, store, scope, source, err) : engram_fail_nomem(err);
    free(l);
    if (st == ENGRAM_OK)
        gallery->contents = contents;
    else
        engram_gallery_free(gallery);
    return st;
}

engram_status engram_gallery_nearest(const engram_gallery *gallery, const float *query, size_t k,
                                     engram_buffer *scored, engram_error *err)
{
    size_t dim = gallery->space.dim, n_found = 0;
    k = engram_min(k, gallery->n_rows);
    if (k == 0) return ENGRAM_OK;
    uint64_t *ids = calloc(k, sizeof *ids);
    float *placed = calloc(dim + k, sizeof *placed);
    engram_status st = ids && placed ? ENGRAM_OK : engram_fail_nomem(err);
    if (st == ENGRAM_OK) {
        memcpy(placed, query, dim * sizeof *placed);
        place(gallery, placed);
        st = engram_vec_search(gallery->index, placed, 1, dim, k, NULL, ids, placed + dim, &n_found,
                               err);
    }
    for (size_t i = 0; st == ENGRAM_OK && i < n_found; i++)
        engram_buffer_put(scored, &(engram_scored){(int64_t)ids[i], placed[dim + i]},
                          sizeof(engram_scored));
    free(ids);
    free(placed);
    return st == ENGRAM_OK ? engram_buffer_status(scored, err) : st;
}

void engram_gallery_free(engram_gallery *gallery)
{
    engram_vec_close(gallery->index);
    free(gallery->centre);
    engram_buffer_free(&gallery->damaged);
    *gallery = (engram_gallery){0};
}
