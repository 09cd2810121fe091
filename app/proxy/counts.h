/* Picking the numbers of tokens out of a reply as it passes: JSON, or events that hold JSON. */
#ifndef ENGRAM_PROXY_COUNTS_H
#define ENGRAM_PROXY_COUNTS_H

#include <stdbool.h>
#include <stddef.h>

/* Start from {0}. */
typedef struct {
    bool has_reused;
    size_t n_reused, n_evaluated, n_generated;
    double evaluating_ms;

    /* Where the scan has got to. */
    bool in_string, escaped, in_value;
    char key[32], number[32];
    size_t key_size, number_size;
} engram_counts;

/* The bytes may be cut anywhere. Of several values for a count, the last stands. */
void engram_counts_scan(engram_counts *counts, const char *bytes, size_t n);

#endif
