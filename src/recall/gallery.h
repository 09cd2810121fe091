/* The vectors of a scope's passages, in a FlashHadamard index that is held from query to query.
 * A server searches them itself, and then only their centre is held. */
#ifndef ENGRAM_RECALL_GALLERY_H
#define ENGRAM_RECALL_GALLERY_H

#include "engram_vec.h"
#include "recall/scored.h"
#include "sketch/vector.h"

/* The mean of a few passages is mostly their own, so it is taken as if with this many zeros. */
enum { ENGRAM_PRIOR_ROWS = 32 };

/* Start from {0}. */
typedef struct {
    engram_digest contents; /* names the scope, the space and the store's generation */
    engram_vector_space space;
    int64_t reader;
    bool centred;
    engram_vec *index; /* of unit vectors, by their passages' ids; NULL if they are on a server */
    float *centre;     /* taken off rows and queries alike */
    size_t n_rows, n_unread;
    engram_buffer
        damaged; /* digests of passages whose vectors were unusable, and count as unread */
} engram_gallery;

typedef struct {
    int64_t reader;
    engram_vector_space space;
    bool centred; /* on the scope's mean, so that what its passages share counts for nothing */
    uint32_t n_threads;
} engram_gallery_source;

/* A query's vector, and where the vectors that it can be compared with are. Start from {0}, and
 * release `vector` with free(). */
typedef struct {
    engram_gallery_source source;
    float *vector; /* NULL if there is none */
} engram_vector_query;

/* Loads the gallery, unless it holds just this already; *loaded says which. Call it inside the
 * transaction that will use it. */
engram_status engram_gallery_stock(engram_gallery *gallery, engram_store *store,
                                   const engram_scope *scope, const engram_gallery_source *source,
                                   bool *loaded, engram_error *err);

/* Appends an engram_scored, with its estimated cosine, for each of the k passages nearest to the
 * query, best first. The store and the scope are those that it was stocked from. */
engram_status engram_gallery_nearest(const engram_gallery *gallery, engram_store *store,
                                     const engram_scope *scope, const float *query, size_t k,
                                     engram_buffer *scored, engram_error *err);

void engram_gallery_free(engram_gallery *gallery);

#endif
