/* libengram_vec: nearest-neighbour search over vectors coded with FlashHadamard.
 *
 * It needs only the C library. From engram.h it takes the status codes, engram_error and the
 * conventions on errors, owners and growth, but no function.
 *
 *   Vectors   Rows of `dim` floats, one after another. They are borrowed for the length of a call.
 *   Failure   A call that fails leaves the index's rows, and its file, as they were.
 *   Threads   Any calls but engram_vec_close() may overlap. Those that write take turns, and
 *             searches go on beside them, seeing each change whole or not at all.
 */
#ifndef ENGRAM_VEC_H
#define ENGRAM_VEC_H

#include "engram.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct engram_vec engram_vec;

typedef enum {
    ENGRAM_VEC_COSINE,
    ENGRAM_VEC_INNER_PRODUCT,
    ENGRAM_VEC_L2 /* scores are squared distances, so the least comes first */
} engram_vec_metric;

/* How a search finds the rows that are worth scoring. */
typedef enum {
    ENGRAM_VEC_AUTO,   /* the fastest of SCAN, FITTED and IVF that finds 99.5% of the best codes */
    ENGRAM_VEC_SCAN,   /* by every row's sign bits; nothing is fitted */
    ENGRAM_VEC_FITTED, /* by a shorter code of every row's principal components */
    ENGRAM_VEC_IVF,    /* in the nearest clusters */
    ENGRAM_VEC_HNSW    /* along a graph */
} engram_vec_method;

typedef enum {
    ENGRAM_VEC_BASE,
    ENGRAM_VEC_FH16 /* each 16 rotated coordinates have a scale, taken from the first rows */
} engram_vec_lane;

/* A finer copy of each row, which stays on disk and puts the best few in order. */
typedef enum {
    ENGRAM_VEC_RERANK_NONE,
    ENGRAM_VEC_RERANK_SQ8,  /* a byte per dimension */
    ENGRAM_VEC_RERANK_FLOAT /* the floats themselves; scores are then exact */
} engram_vec_rerank;

/* ---- Making, opening and saving ------------------------------------------------------------- */

typedef struct {
    size_t size;

    /* For this handle. */
    const char *kernels; /* "scalar", "avx2", "avx512" or "neon"; default: $ENGRAM_KERNELS, or else
                            the fastest that the CPU runs */
    uint32_t n_threads;  /* default: the cores that this process may use */
    uint32_t max_dim;    /* at most 131,072, the default in opening; for a new index, 65,536 */
    bool lock;           /* opening, or a new index's first save, waits until no other handle has
                            locked the file, and locks it until this one is closed */

    /* For a new index, which keeps them for good. engram_vec_open() ignores them. */
    uint32_t bits; /* per dimension: 1, 2 or 4; default 4 */
    engram_vec_metric metric;
    engram_vec_method method;
    engram_vec_lane lane;
    engram_vec_rerank rerank;
    uint32_t n_lists;  /* IVF's clusters; default: it grows with the rows */
    uint32_t n_links;  /* HNSW's M; default 32 */
    uint32_t ef_build; /* HNSW's efConstruction; default 100 */
    uint32_t seed;     /* of the rotation; default 42 */
} engram_vec_options;

/* Makes an empty index in memory, to be released with engram_vec_close(). */
ENGRAM_API engram_status engram_vec_create(size_t dim, const engram_vec_options *options,
                                           engram_vec **out, engram_error *err);

/* Maps a saved index and verifies it, all but the copies for reranking, which are verified when
 * they are read. Changes reach the file only when saved. Release *out with engram_vec_close(). */
ENGRAM_API engram_status engram_vec_open(const char *path, const engram_vec_options *options,
                                         engram_vec **out, engram_error *err);

/* Writes the index, durably and atomically: a crash leaves the old index or the new one. The file
 * that a handle opened, or first saved, is its own, and a small change is appended to it; any other
 * gets a copy. Refuses to replace a file that is no index. One that another handle has locked, or
 * the handle's own if another has changed it since, is ENGRAM_ERR_CONFLICT. If all that fails is
 * syncing the folder, the file is the new one, and the message says so. */
ENGRAM_API engram_status engram_vec_save(engram_vec *index, const char *path, engram_error *err);

/* Does not save. Accepts NULL. */
ENGRAM_API void engram_vec_close(engram_vec *index);

/* ---- Changing ------------------------------------------------------------------------------- */

typedef struct {
    size_t size;
    bool defer;         /* more rows follow, and fitting waits for the next add without this,
                           engram_vec_optimise() or engram_vec_save() */
    uint64_t first_row; /* what messages call the first vector, if it is part of a longer input */
} engram_vec_add_options;

/* Adds n vectors, all or none: an id that is in use is ENGRAM_ERR_INVALID. If `ids` is NULL they
 * are numbered on from the largest id that the index has ever held, or from 0. Once enough has
 * changed, this call also fits the index anew. */
ENGRAM_API engram_status engram_vec_add(engram_vec *index, const float *vectors, size_t n,
                                        size_t dim, const uint64_t *ids,
                                        const engram_vec_add_options *options, engram_error *err);

/* Removes n rows, all or none: an id that is not there is ENGRAM_ERR_NOT_FOUND. */
ENGRAM_API engram_status engram_vec_remove(engram_vec *index, const uint64_t *ids, size_t n,
                                           engram_error *err);

/* Does now what is otherwise done once enough has changed: drops what is left of removed rows, and
 * brings new ones under the index's method. */
ENGRAM_API engram_status engram_vec_optimise(engram_vec *index, engram_error *err);

/* ---- Searching ------------------------------------------------------------------------------ */

typedef struct {
    size_t size;
    const uint64_t *allowed; /* if not NULL, only these ids can be found; it may have others */
    size_t n_allowed;
    bool restricted;    /* `allowed` holds even if it is NULL, as an empty list may be */
    bool exhaustive;    /* scores every row's whole code, whatever the method */
    uint32_t n_probes;  /* IVF: the clusters to search; default: as many as the query needs */
    uint32_t ef_search; /* HNSW: the breadth of the search; default 64 */
    uint32_t n_rerank;  /* the rows to rerank, at least k; default: as many as the query needs */
    uint64_t first_row; /* what messages call the first query */
} engram_vec_search_options;

/* Finds each query's best k rows, and writes them, best first, from ids[query * k] and
 * scores[query * k]. *n_found is how many each query has: k, or all the rows if they are fewer.
 * `scores` may be NULL. Queries in one call share each pass over memory. The result depends on
 * neither that, the threads nor the kernels. */
ENGRAM_API engram_status engram_vec_search(engram_vec *index, const float *queries, size_t n,
                                           size_t dim, size_t k,
                                           const engram_vec_search_options *options, uint64_t *ids,
                                           float *scores, size_t *n_found, engram_error *err);

typedef struct {
    size_t size;
    const char *kernels; /* static */
    uint64_t n_rows;
    uint64_t n_code_bytes;   /* in memory or mapped, beside 8 to 16 bytes a row for the ids */
    uint64_t n_rerank_bytes; /* on disk only */
    uint32_t dim, bits, seed;
    engram_vec_metric metric;
    engram_vec_lane lane;
    engram_vec_rerank rerank;
    engram_vec_method method;   /* as asked for */
    engram_vec_method in_use;   /* never AUTO; SCAN while there are too few rows to fit */
    uint32_t n_components;      /* that the fitted code holds, which IVF may use too; or 0 */
    uint32_t n_lists, n_probes; /* of IVF, or 0 */
    uint32_t n_links;           /* of HNSW, or 0 */
    uint64_t next_id;           /* of the next row that is added without one */
} engram_vec_info;

/* Set info->size first. */
ENGRAM_API engram_status engram_vec_describe(engram_vec *index, engram_vec_info *info,
                                             engram_error *err);

#ifdef __cplusplus
}
#endif

#endif
