/* The whitened fingerprint: the mean values of the early layers, in their leading directions, and
 * scaled so that tokens vary alike in all. Rare words then count for more than common ones. */
#ifndef ENGRAM_SKETCH_WHITEN_H
#define ENGRAM_SKETCH_WHITEN_H

#include "sketch/recipe.h"

/* Sets the recipe's tap and dimension. */
void engram_whiten_plan(engram_recipe *recipe, const engram_caches *caches);

/* That of the projection's rows. */
size_t engram_whiten_width(const engram_recipe *recipe);

/* Sets the scales and the projection, from a row for each of some thousands of tokens. The rows are
 * spoilt. Returns false if out of memory. */
bool engram_whiten_fit(engram_recipe *recipe, engram_grid tokens);

void engram_whiten_apply(const engram_recipe *recipe, const float *mean, float *out);

#endif
