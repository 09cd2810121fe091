/* Written by bench/calibrate.py; docs/search.md says when. Each row has a weight for each number of
 * engram_features_of(). */
#include "recall/confidence.h"

#define BY(signal) (1U << ENGRAM_PART_##signal)

const engram_calibration engram_calibrations[] = {
    {BY(WORDS) | BY(ATTENTION) | BY(VALUES) | BY(EMBEDDING),
     {-5.70F, 0.08F, 0.22F, 2.36F, 0.48F, 3.42F, 5.35F, 0.83F}},
    {BY(WORDS) | BY(ATTENTION) | BY(VALUES),
     {-6.41F, 0.04F, 1.01F, 1.90F, 0.39F, 3.20F, 5.66F, 0.86F}},
    {BY(WORDS) | BY(ATTENTION), {-5.61F, -0.03F, 1.40F, 1.65F, 0.53F, 0, 7.56F, 1.26F}},
    {BY(ATTENTION) | BY(VALUES), {-7.64F, 0.29F, 1.67F, 2.11F, 0, 5.78F, 0, -0.77F}},
    {BY(WORDS) | BY(EMBEDDING), {-4.57F, -0.11F, 0.27F, 1.82F, 1.06F, 0, 7.20F, 1.54F}},
    {BY(WORDS), {-3.71F, -0.15F, 1.00F, 1.10F, -1.32F, 0, 8.28F, 1.70F}},
    {BY(ATTENTION), {-5.12F, 0.67F, 0.95F, 12.16F, 0, 0, 0, -1.38F}},
    {BY(FINGERPRINT), {-3.50F, 0.01F, 2.35F, 7.23F, 0, 0, 0, -2.09F}},
    {BY(EMBEDDING), {-5.78F, 0.11F, 4.34F, 5.83F, 0, 0, 0, -2.10F}},
};

const size_t engram_n_calibrations = ENGRAM_COUNT(engram_calibrations);
