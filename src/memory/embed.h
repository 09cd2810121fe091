/* The text embedder, if one is chosen: one more reader of the store, and one more signal. */
#ifndef ENGRAM_MEMORY_EMBED_H
#define ENGRAM_MEMORY_EMBED_H

#include "model/embedder.h"
#include "recall/gallery.h"

/* Start from {0}. */
typedef struct {
    engram_embedder *model; /* NULL until it is needed */
    engram_buffer name;     /* as the store should remember it */
    engram_vector_space space;
} engram_embedding;

/* Makes the chosen embedder, or none, the store's, and embeds the passages that it has not. */
engram_status engram_embed_store(engram *memory, engram_error *err);

/* ENGRAM_ERR_NOT_FOUND if no embedder is chosen, or if it has not read the store. */
engram_status engram_embed_query(engram *memory, const char *text, engram_vector_query *out,
                                 engram_error *err);

void engram_embedding_free(engram_embedding *embedding);

#endif
