/* The numbers in a cache's rows, whatever its type. */
#ifndef ENGRAM_MODEL_NUMBERS_H
#define ENGRAM_MODEL_NUMBERS_H

#include "kv/bank.h"

/* Each converts engram_row_width() numbers, of a type that a context has. */
void engram_row_widen(engram_row_format format, const void *row, float *numbers);
void engram_row_narrow(engram_row_format format, const float *numbers, void *row);

/* How far two banks of one shape differ, at the position that both have where they differ most:
 * the length of the difference of two rows over the first's, as a mean over the layers of the side
 * that differs more. It is infinite if they have no position in common, or numbers that are not
 * finite. Returns false if out of memory. */
bool engram_bank_distance(const engram_bank *a, const engram_bank *b, double *out);

#endif
