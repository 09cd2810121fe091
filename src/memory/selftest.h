/* Finding out what a model supports, by trying it. This is what makes an unknown architecture safe:
 * whatever fails is done from text instead. */
#ifndef ENGRAM_MEMORY_SELFTEST_H
#define ENGRAM_MEMORY_SELFTEST_H

#include "memory/engine.h"

/* A model that passes is expected to measure far less than these. The first two are in nats. */
#define ENGRAM_MAX_RESUMING_DIVERGENCE 0.01
#define ENGRAM_MAX_DIVERGENCE 0.05
#define ENGRAM_MAX_KEY_DRIFT 0.15

/* Reads a passage, stores it as a prefix, restores that, and measures how much this changes the
 * model's next predictions. The context has a pattern, and is left holding anything. */
engram_status engram_measure_resuming(engram_engine *engine, engram_context *context,
                                      double *divergence, engram_error *err);

/* The same for a passage that is read far from the start, and spliced back elsewhere. The engine
 * has a geometry that is not recurrent. */
engram_status engram_measure_splice(engram_engine *engine, double *divergence, engram_error *err);

/* Reads a passage at two positions, and measures how far its keys differ once RoPE is undone, as a
 * share of their length. The engine has a geometry. */
engram_status engram_measure_key_drift(engram_engine *engine, double *drift, engram_error *err);

/* ENGRAM_ERR_UNSUPPORTED unless the context's model passes the first test. A pass is remembered in
 * the user's cache. */
engram_status engram_need_resuming(engram_engine *engine, engram_context *context,
                                   engram_error *err);

/* The engine has a geometry. One that splices can also search. */
engram_status engram_test_splicing(engram_engine *engine, bool *passes, engram_error *err);
engram_status engram_test_searching(engram_engine *engine, bool *passes, engram_error *err);

#endif
