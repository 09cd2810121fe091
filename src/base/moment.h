/* Dates and times, as RFC 3339 spells them. */
#ifndef ENGRAM_BASE_MOMENT_H
#define ENGRAM_BASE_MOMENT_H

#include <stdbool.h>
#include <stdint.h>

/* Reads a time such as 2030-01-31T09:30:00Z or 2030-01-31T10:30:00.5+01:00, as whole seconds since
 * 1970. A date alone is its first second in UTC. */
bool engram_moment_parse(const char *text, int64_t *seconds);

#endif
