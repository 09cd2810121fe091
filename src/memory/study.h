/* Running a model to make its profile. */
#ifndef ENGRAM_MEMORY_STUDY_H
#define ENGRAM_MEMORY_STUDY_H

#include "memory/engine.h"

/* Tests whether the model's KV can be spliced, and if so finds its retrieval heads. This costs
 * about as much as reading 4,000 tokens. The engine has a geometry. */
engram_status engram_study_model(engram_engine *engine, engram_profile *out, engram_error *err);

/* In nats. A model that passes is expected to measure far less. */
#define ENGRAM_MAX_DIVERGENCE 0.05

/* The self-test alone: reads a passage far from the start, stores it, splices it back elsewhere,
 * and measures in nats how much that changes the model's next predictions. */
engram_status engram_measure_splice(engram_engine *engine, double *divergence, engram_error *err);

#endif
