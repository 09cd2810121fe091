/* Running a model to make its profile. */
#ifndef ENGRAM_MEMORY_STUDY_H
#define ENGRAM_MEMORY_STUDY_H

#include "memory/engine.h"

/* Tests whether the model's KV can be spliced, and if so finds its retrieval heads and, unless
 * `lens` is NULL, its lens. This costs about as much as reading 4,000 tokens. The engine has a
 * geometry. */
engram_status engram_study_model(engram_engine *engine, engram_profile *profile, engram_lens *lens,
                                 engram_error *err);

/* The test alone. */
engram_status engram_test_splicing(engram_engine *engine, bool *passes, engram_error *err);

/* In nats. A model that passes is expected to measure far less. */
#define ENGRAM_MAX_DIVERGENCE 0.05

/* What it measures: reads a passage far from the start, stores it, splices it back elsewhere,
 * and measures in nats how much that changes the model's next predictions. */
engram_status engram_measure_splice(engram_engine *engine, double *divergence, engram_error *err);

#endif
