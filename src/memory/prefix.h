/* Prefixes: the exact memory of a sequence of tokens, for any kind of model.
 *
 * What full attention remembers is stored in chunks, each named by the digest of all the tokens up
 * to its end. Texts that start alike share chunks, and one that grows keeps those it had. A window
 * or a recurrent state is a snapshot, good only at the end of the chunk that it is named after. */
#ifndef ENGRAM_MEMORY_PREFIX_H
#define ENGRAM_MEMORY_PREFIX_H

#include "memory/held.h"

/* Also the batch size, so a chunk's bits do not depend on where the computing was resumed. */
enum { ENGRAM_CHUNK_TOKENS = 256 };

/* Start from {0}. */
typedef struct {
    engram_run tokens; /* borrowed */
    size_t n_chunks;
    engram_held_list held; /* ENGRAM_N_BANKS for each chunk, whether or not the model has them */
    engram_bank *banks;    /* of each; without tokens until it is fetched or made */
    size_t n_restored;     /* tokens that came from the store */
    double reading_ms;     /* what it once took to compute those */
} engram_prefix;

/* Names the parts of one or more tokens' prefix, for a context that has a pattern. `document` is
 * what the tokens came from, or 0. Free the prefix, even on failure. */
engram_status engram_prefix_start(engram_prefix *prefix, const engram_context *context,
                                  engram_run tokens, int64_t document, engram_error *err);
void engram_prefix_free(engram_prefix *prefix);

static inline size_t engram_prefix_part(size_t chunk, engram_bank_kind kind)
{
    return chunk * ENGRAM_N_BANKS + kind;
}

/* The name of a snapshot at the end of the chunk that has this one. */
engram_digest engram_snapshot_key(const engram_digest *chunk, engram_bank_kind kind);

/* The position after a chunk. */
size_t engram_prefix_end(const engram_prefix *prefix, size_t chunk);

/* The first position that a part holds. */
size_t engram_prefix_first(const engram_prefix *prefix, const engram_context *context, size_t chunk,
                           engram_bank_kind kind);

/* Makes a part from an image, which must hold it. */
engram_status engram_prefix_cut(engram_prefix *prefix, const engram_context *context,
                                const engram_image *image, size_t chunk, engram_bank_kind kind,
                                engram_error *err);

/* Makes all the parts that it needs, from an image of all its tokens. */
engram_status engram_prefix_cut_all(engram_prefix *prefix, const engram_context *context,
                                    const engram_image *image, engram_error *err);

/* Joins the first n chunks, and the snapshots of the last. A window is widened by up to n_blank
 * cells of zeros, too old to be attended to. Free the image, even on failure. */
engram_status engram_prefix_join(const engram_prefix *prefix, size_t n, engram_dialect dialect,
                                 size_t n_blank, uint32_t n_threads, engram_image *out,
                                 engram_error *err);

/* Replaces a context's contents with the first n chunks. */
engram_status engram_prefix_restore(engram_engine *engine, const engram_prefix *prefix, size_t n,
                                    engram_context *context, engram_error *err);

/* ---- prefix_obtain.c ---- */

/* Starts a prefix, fetches what the store has of it, and computes the rest, storing each part as it
 * is finished. The context is left holding anything. ENGRAM_ERR_UNSUPPORTED if the model fails the
 * self-test. */
engram_status engram_prefix_obtain(engram_engine *engine, engram_context *context,
                                   engram_run tokens, int64_t document, engram_prefix *out,
                                   engram_error *err);

/* Counts a use of the prefix, and drops what was made from its document's earlier texts. */
void engram_prefix_settle(engram_engine *engine, const engram_prefix *prefix);

#endif
