/* What this machine can run. */
#ifndef ENGRAM_BASE_CPU_H
#define ENGRAM_BASE_CPU_H

#include <stdbool.h>
#include <stdint.h>

bool engram_cpu_has_avx2(void);   /* with FMA and F16C */
bool engram_cpu_has_avx512(void); /* F, BW and VNNI */

/* The cores that this process may use, at least 1. Inference gains nothing from a core's second
 * hardware thread, and stalls badly with more threads than a container's quota. */
uint32_t engram_cpu_count(void);

#endif
