/* How an engine stores passages' KV: which codec makes new pieces, and the codebooks of old ones.
 *
 * A codebook is fitted once and remembered in the user's cache. A store keeps its own copy of each
 * that its pieces name, since they mean nothing with any other. All here need an engine that has a
 * geometry; the store may be closed. */
#ifndef ENGRAM_MEMORY_CODING_H
#define ENGRAM_MEMORY_CODING_H

#include "kv/codec_name.h"
#include "memory/held.h"

/* Start from {0}. */
typedef struct {
    engram_buffer books; /* pointers to all that have been used, which pieces borrow */

    /* The last that engram_coding_choose() gave, and the digest of its name and the model. */
    const engram_codebook *chosen;
    engram_digest purpose;
} engram_coding;

void engram_coding_free(engram_coding *coding);

/* As engram_held_make(), for a passage, with the chosen codec. The first use may fit that. */
engram_status engram_coding_make(engram_engine *engine, const engram_state *state,
                                 engram_held *held, engram_error *err);

/* Borrows the codec that new passages get, fitting it if need be. */
engram_status engram_coding_choose(engram_engine *engine, const engram_codec **out,
                                   engram_error *err);

/* Borrows the codebook for any codec's name. f16 and int8 have one too, for what it measures. */
engram_status engram_coding_named(engram_engine *engine, const char *name,
                                  const engram_codebook **out, engram_error *err);

/* Stores the codebook of a codec, if it has one, inside the caller's transaction.
 * engram_held_put() does this. */
engram_status engram_coding_keep(engram_engine *engine, const engram_codec *codec,
                                 engram_error *err);

/* ---- Pieces that travel ---- */

/* Lets the engine open pieces that name this codebook, which may be anyone's: ENGRAM_ERR_CORRUPT
 * unless it is well formed and for this model. It is stored only when such a piece is. */
engram_status engram_coding_adopt(engram_engine *engine, const void *bytes, size_t size,
                                  engram_error *err);

/* As engram_piece_open(), for a passage, whatever its codec. */
engram_status engram_coding_open(engram_engine *engine, const engram_digest *key, const void *bytes,
                                 size_t size, engram_piece *out, engram_error *err);

#endif
