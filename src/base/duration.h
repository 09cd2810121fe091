/* Lengths of time, as a user spells them. */
#ifndef ENGRAM_BASE_DURATION_H
#define ENGRAM_BASE_DURATION_H

#include "base/error.h"

/* Reads "0", "forever", or a whole number and one of s, m, h, d, w and y, as microseconds. For
 * ever, and whatever is too long to count, is INT64_MAX. */
engram_status engram_duration_parse(const char *text, int64_t *us, engram_error *err);

#endif
