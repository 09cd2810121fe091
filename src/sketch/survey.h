/* Finding a model's retrieval heads, without labels.
 *
 * The model reads some passages, each with one sentence held back, and then each sentence alone.
 * The heads whose attention best leads a sentence back to its own passage are the ones to search
 * with. All heads together do no better than chance. */
#ifndef ENGRAM_SKETCH_SURVEY_H
#define ENGRAM_SKETCH_SURVEY_H

#include "kv/queries.h"
#include "sketch/profile.h"

typedef struct {
    const char *passage, *sentence;
} engram_sample;

enum { ENGRAM_N_SAMPLES = 40 };
extern const engram_sample engram_samples[ENGRAM_N_SAMPLES];

typedef struct engram_survey engram_survey;

/* Borrows the geometry. NULL if out of memory. */
engram_survey *engram_survey_create(const engram_geometry *geometry);
void engram_survey_free(engram_survey *survey);

/* First give every passage's state, in order. */
engram_status engram_survey_add_passage(engram_survey *survey, const engram_state *state,
                                        engram_error *err);

/* Then, for each passage, its sentence's queries in all layers. */
engram_status engram_survey_add_sentence(engram_survey *survey, size_t passage,
                                         const engram_queries *queries, uint32_t n_threads,
                                         engram_error *err);

/* Fills in the profile's heads. */
void engram_survey_choose(engram_survey *survey, engram_profile *profile);

#endif
