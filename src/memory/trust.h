/* Taking a bundle's KV and keys, when the user asks for that.
 *
 * Every entry must be well formed, of this model, and as long as its passage. Only a random sample
 * is read again and compared, so this catches mistakes and wholesale forgery, but may well miss one
 * forged passage among many. */
#ifndef ENGRAM_MEMORY_TRUST_H
#define ENGRAM_MEMORY_TRUST_H

#include "exchange/bundle.h"
#include "memory/handle.h"
#include "store/documents.h"

/* A passage of the bundle's documents. */
typedef struct {
    engram_digest passage; /* first, for sorting */
    size_t n_tokens;
    engram_bundle_entry entries[ENGRAM_BUNDLE_KV + 1]; /* by part; without bytes if there is none */
    bool sampled;
} engram_offered_passage;

/* Start from {memory, file}, and free the offers. */
typedef struct {
    engram *memory;
    const engram_bundle_reader *file;
    engram_engine *engine;
    engram_buffer offers;             /* in order */
    bool left[ENGRAM_BUNDLE_N_PARTS]; /* made under another profile, and of no use here */
    size_t n_sampled;
    double ms_per_token; /* of reading the sample */
} engram_trust;

static inline size_t engram_n_offers(const engram_trust *t)
{
    return t->offers.size / sizeof(engram_offered_passage);
}

/* Runs the model, outside any transaction. Whatever disagrees with the text is an error. */
engram_status engram_trust_check(engram_trust *t, engram_error *err);

/* Afterwards, in the transaction that has stored the documents. A passage that also came from
 * elsewhere takes nothing, and nothing is replaced. */
engram_status engram_trust_store(engram_trust *t, const char *origin, engram_error *err);

/* ---- Between trust*.c ---- */

/* Appends a passage's tokens. */
engram_status engram_passage_tokens(const engram_model *model, const engram_stored_passage *passage,
                                    engram_buffer *tokens, engram_error *err);

/* NULL if there is none. */
engram_offered_passage *engram_find_offer(const engram_trust *t, const engram_digest *passage);

/* Checks an entry's form, and leaves it in held->made as it would be stored. For KV, this also sets
 * its entry and its piece. Free held->made, even on failure. */
engram_status engram_trust_open(engram_trust *t, const engram_offered_passage *offer,
                                engram_bundle_part part, engram_held *held, engram_error *err);

/* Passes `outcome` on, unless the part was made under another profile; it is then left. */
engram_status engram_trust_excuse(engram_trust *t, engram_bundle_part part, engram_status outcome);

/* The index that the engine keeps keys or value codes in; empty. */
engram_token_index engram_trust_index(const engram_trust *t, engram_bundle_part part);

/* Chooses the sample, reads it and compares. */
engram_status engram_trust_sample(engram_trust *t, engram_error *err);

#endif
