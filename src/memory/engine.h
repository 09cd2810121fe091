/* A model as the memory uses it: loaded on demand, with its prompt and its contexts. */
#ifndef ENGRAM_MEMORY_ENGINE_H
#define ENGRAM_MEMORY_ENGINE_H

#include "kv/drift.h"
#include "memory/coding.h"
#include "memory/held.h"
#include "memory/prints.h"
#include "model/context.h"
#include "sketch/lens.h"
#include "sketch/profile.h"

struct engram_engine {
    engram *memory; /* its owner */
    engram_model *model;
    engram_buffer name;    /* as the store should remember it */
    size_t max_tokens;     /* in a prompt and its answer */
    engram_buffer opening; /* the tokens that every prompt starts with */
    engram_context *contexts[ENGRAM_N_PURPOSES];
    engram_digest resumable; /* the last maker of images to pass the self-test */

    /* Known once a context with a geometry has been made. */
    bool has_geometry;
    engram_geometry geometry;
    engram_digest maker;   /* of KV that follows from its tokens alone */
    engram_digest reading; /* of KV and search keys that were made behind the opening */

    engram_held_list opening_kv;
    engram_drift drift;
    engram_profile profile; /* valid if reader is not 0 */
    int64_t reader;         /* the model's number in the store */
    engram_lens lens;       /* valid if lens_reader is not 0 */
    int64_t lens_reader;
    engram_prints prints;
    engram_coding coding;
};

/* Appends the name of the model that answers: the one chosen, the store's, or the default. */
engram_status engram_model_name(engram *memory, engram_buffer *name, engram_error *err);

/* Borrows the engine that reads and searches, which is the one that answers unless there is a
 * search model. It may not be loaded yet. */
engram_status engram_find_searcher(engram *memory, engram_engine **out, engram_error *err);

/* Fetches and loads the model, unless that is done. */
engram_status engram_need_model(engram_engine *engine, engram_error *err);

/* Borrows a context of at least n_cells, until the next is asked for with the same purpose. Its
 * cache may hold anything. */
engram_status engram_need_context(engram_engine *engine, engram_purpose purpose, size_t n_cells,
                                  engram_context **out, engram_error *err);

/* The same, for reading a batch of passages. Afterwards the engine has its geometry, if the model
 * has one. */
engram_status engram_need_reading_context(engram_engine *engine, engram_context **out,
                                          engram_error *err);

/* As engram_need_context(), for saving or restoring KV: ENGRAM_ERR_UNSUPPORTED if the context's is
 * not the engine's geometry and maker. */
engram_status engram_need_kv_context(engram_engine *engine, engram_purpose purpose, size_t n_cells,
                                     engram_context **out, engram_error *err);

void engram_drop_context(engram_engine *engine, engram_purpose purpose);

/* Leaves it ready to be loaded again. */
void engram_engine_free(engram_engine *engine);

/* Of the opening and the context's maker. It is part of the store's format. */
engram_digest engram_name_reading(const engram_engine *engine, const engram_context *context);

#endif
