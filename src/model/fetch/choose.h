/* Choosing among a repository's GGUF files, whose names are all that says what they hold. */
#ifndef ENGRAM_MODEL_FETCH_CHOOSE_H
#define ENGRAM_MODEL_FETCH_CHOOSE_H

#include "model/fetch/gguf_file.h"
#include "model/fetch/listing.h"
#include "model/fetch/name.h"

typedef struct {
    const engram_hub_file *first; /* borrowed from the listing */
    engram_gguf_name name;
    char quant[ENGRAM_QUANT_MAX + 1]; /* "unnamed" if the path gives none */
} engram_gguf_choice;

/* Finds the model with exactly this quantisation, given in lower case, or a good one if `quant` is
 * empty. A repository without any GGUF model is no error, and leaves out->first NULL. */
engram_status engram_gguf_choose(const engram_listing *listing, const char *quant,
                                 engram_gguf_choice *out, engram_error *err);

/* Finds a part of the chosen model, counting from 1. */
engram_status engram_gguf_part(const engram_listing *listing, const engram_gguf_choice *choice,
                               unsigned part, const engram_hub_file **out, engram_error *err);

#endif
