/* How one model's mean keys or values become one kind of fingerprint.
 *
 * A recipe is planned from the model's shapes, and then fitted to text that Engram carries, or
 * decoded. Fitting is smooth in its input, so recipes of one plan from different machines differ
 * only by rounding, and share a space. */
#ifndef ENGRAM_SKETCH_RECIPE_H
#define ENGRAM_SKETCH_RECIPE_H

#include "kv/tap.h"
#include "sketch/linear.h"
#include "sketch/print_kind.h"
#include "sketch/vector.h"

/* Layers of one cache and one width, which lie together in the tap. */
typedef struct {
    size_t n_layers, width;
} engram_section;

/* Start from {0}. */
typedef struct {
    engram_print_kind kind;
    engram_tap tap;
    engram_vector_space space;
    engram_section sections[ENGRAM_MAX_LAYERS]; /* Fourier */
    size_t n_sections;

    /* What is fitted. */
    engram_grid scales;     /* whitened: one row, as wide as the tap */
    engram_grid projection; /* whitened: a row for each dimension */
    engram_grid centre;     /* one row */
} engram_recipe;

/* `reading` names the model and the opening. A model that caches nothing of what the kind needs is
 * ENGRAM_ERR_UNSUPPORTED. */
engram_status engram_recipe_plan(engram_recipe *recipe, const engram_print_kind *kind,
                                 const engram_caches *caches, const engram_digest *reading,
                                 engram_error *err);

/* The i-th of the texts to fit to, or NULL after the last. */
const char *engram_recipe_text(const engram_print_kind *kind, size_t i);

/* `taps` has a row for each of those texts if the kind is Fourier, and otherwise for each of their
 * tokens. It is spoilt. Replaces the contents of `out` with a profile to be decoded. */
engram_status engram_recipe_fit(const engram_recipe *plan, engram_grid taps, engram_buffer *out,
                                engram_error *err);

/* Completes a plan. Anything wrong with the bytes is ENGRAM_ERR_CORRUPT. */
engram_status engram_recipe_decode(engram_recipe *recipe, const void *bytes, size_t size,
                                   engram_error *err);

static inline bool engram_recipe_is_whole(const engram_recipe *recipe)
{
    return recipe->centre.numbers != NULL;
}

/* From the tap's mean to a fingerprint. */
void engram_recipe_apply(const engram_recipe *recipe, const float *mean, float *out);

void engram_recipe_free(engram_recipe *recipe);

#endif
