/* An engine's fingerprints of passages: which kind it takes, and taking them. */
#ifndef ENGRAM_MEMORY_PRINTS_H
#define ENGRAM_MEMORY_PRINTS_H

#include "kv/queries.h"
#include "memory/held.h"
#include "recall/gallery.h"
#include "sketch/bridge.h"
#include "sketch/recipe.h"

/* Start from {0}. */
typedef struct {
    int64_t reader; /* 0 if the engine takes none in this store */
    engram_recipe recipe;
    engram_bridge bridge;         /* the last that a fingerprint crossed */
    engram_vector_space far_side; /* of that bridge */
} engram_prints;

/* Makes the engine a reader of the chosen kind of fingerprint, and that kind the store's. A context
 * has been made. */
engram_status engram_prints_enrol(engram_engine *engine, engram_error *err);

/* Replaces the contents of `out` with the stored form of a passage's fingerprint. */
engram_status engram_prints_encode(engram_engine *engine, const engram_state *state,
                                   const engram_digest *passage, engram_buffer *out,
                                   engram_error *err);

/* Takes the fingerprints that the store lacks, for a model whose KV cannot be stored. */
engram_status engram_prints_catch_up(engram_engine *engine, engram_error *err);

/* The fingerprint of a query, to be compared with the store's: through a bridge, if another model
 * took those. Call it outside any transaction. */
engram_status engram_prints_of_text(engram *memory, const char *text, engram_vector_query *out,
                                    engram_error *err);

/* For a search that runs the model anyway. Asks for the values that a fingerprint needs, if the
 * engine has fingerprints in the store that values can give. A context has been made. */
engram_status engram_prints_want(engram_engine *engine, engram_queries *queries, engram_error *err);

/* Afterwards: leaves `out` without a vector if nothing was asked for. */
engram_status engram_prints_of_queries(engram_engine *engine, const engram_queries *queries,
                                       engram_vector_query *out, engram_error *err);

void engram_prints_free(engram_prints *prints);

#endif
