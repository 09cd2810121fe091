/* Counts of what a server has done, since it started. Safe in any thread. */
#ifndef ENGRAM_HTTP_METRICS_H
#define ENGRAM_HTTP_METRICS_H

#include <jansson.h>
#include <stdint.h>

#define ENGRAM_NO_ROUTE SIZE_MAX

typedef struct engram_metrics engram_metrics;

/* NULL if out of memory. */
engram_metrics *engram_metrics_create(void);
void engram_metrics_free(engram_metrics *metrics);

void engram_metrics_count(engram_metrics *metrics, size_t route_number, unsigned status, double ms);

/* Counts the tokens of a record, if it is an answer. */
void engram_metrics_note(engram_metrics *metrics, const json_t *record);

#endif
