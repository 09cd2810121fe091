/* Where fetched models live. In the folder models/OWNER/NAME:
 *
 *   q8_0.gguf        a model, or q8_0-00001-of-00002.gguf and so on for a split one
 *   q8_0, default    links to a model's first file, made once all of it is on the disk
 *   .partial-q8_0/   unfinished work, which the next pull takes up
 *   .lock            held by whoever changes any of these
 *
 * Readers follow a link and take no lock. No name here is one that the hub chose. */
#ifndef ENGRAM_MODEL_FETCH_CACHE_H
#define ENGRAM_MODEL_FETCH_CACHE_H

#include "base/observer.h"
#include "model/fetch/name.h"

/* Sets *path to the model's file, to be released with free(), or to NULL if it is not here. */
engram_status engram_cache_find(const engram_model_name *name, char **path, engram_error *err);

/* The sole right to write one quantisation of a repository. */
typedef struct {
    char *folder;
    char *partial; /* a folder for unfinished files */
    const char *quant;
    int lock;
} engram_cache_slot;

/* Waits for any other writer. `name` must give a quantisation, and outlive the slot. Release the
 * slot with engram_cache_release(), even after a failure. */
engram_status engram_cache_claim(const engram_model_name *name, const engram_observer *observer,
                                 engram_cache_slot *out, engram_error *err);
void engram_cache_release(engram_cache_slot *slot);

/* Moves a model's finished files into place, makes it findable, and empties the partial folder. */
engram_status engram_cache_publish(const engram_cache_slot *slot, char *const *parts,
                                   unsigned n_parts, engram_error *err);

/* Makes the slot's model the one that the repository's bare name stands for, unless one is. */
engram_status engram_cache_offer_default(const engram_cache_slot *slot, engram_error *err);

#endif
