/* Making a model's lens, from the samples and in the manner of sketch/survey.h: the heads whose
 * values best lead a sentence back to its own passage are kept. */
#ifndef ENGRAM_SKETCH_GRINDING_H
#define ENGRAM_SKETCH_GRINDING_H

#include "kv/queries.h"
#include "sketch/lens.h"

typedef struct engram_grinding engram_grinding;

/* Borrows the geometry. NULL if out of memory. */
engram_grinding *engram_grinding_create(const engram_geometry *geometry);
void engram_grinding_free(engram_grinding *grinding);

/* First give every passage's state, in order. */
engram_status engram_grinding_add_passage(engram_grinding *grinding, const engram_state *state,
                                          engram_error *err);

/* Gives `queries` room for what the next call needs. */
bool engram_grinding_want(const engram_grinding *grinding, engram_queries *queries);

/* Then, for each passage, its sentence's values. */
engram_status engram_grinding_add_sentence(engram_grinding *grinding, size_t passage,
                                           const engram_queries *queries, uint32_t n_threads,
                                           engram_error *err);

/* Fills in the lens's heads. */
void engram_grinding_choose(engram_grinding *grinding, engram_lens *lens);

#endif
