/* Running a model to make its profile. */
#ifndef ENGRAM_MEMORY_STUDY_H
#define ENGRAM_MEMORY_STUDY_H

#include "memory/engine.h"

/* Tests whether the model can splice and search, and if it can search, finds its retrieval heads
 * and, unless `lens` is NULL, its lens. This costs about as much as reading 4,000 tokens. The
 * engine has a geometry. */
engram_status engram_study_model(engram_engine *engine, engram_profile *profile, engram_lens *lens,
                                 engram_error *err);

#endif
