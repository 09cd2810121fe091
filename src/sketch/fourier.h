/* The ENGRAM paper's fingerprint: the magnitudes of a Fourier transform down the layers of the mean
 * keys. As in its authors' package, heads stay apart, and each bin is scaled to length 1. */
#ifndef ENGRAM_SKETCH_FOURIER_H
#define ENGRAM_SKETCH_FOURIER_H

#include "sketch/recipe.h"

/* Sets the recipe's tap, sections and dimension. */
engram_status engram_fourier_plan(engram_recipe *recipe, const engram_caches *caches,
                                  engram_error *err);

void engram_fourier_apply(const engram_recipe *recipe, const float *mean, float *out);

#endif
