/* A library that is preloaded into the real program, to fail its calls and to record what it does
 * to the disk. It needs glibc. tests/e2e/saboteur.py gives the orders, and reads the journal. */
#ifndef ENGRAM_TESTS_SABOTEUR_H
#define ENGRAM_TESTS_SABOTEUR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Ends the declaration of a function that takes the place of one of the C library's. */
#define REPLACES(name) __asm__(#name) __attribute__((visibility("default")))

/* Changes to the disk, our own allocations, those of Jansson and utf8proc, and SQLite's. */
typedef enum { TARGET_DISK, TARGET_OURS, TARGET_PARSERS, TARGET_SQLITE, N_TARGETS } target;

/* ---- orders.c ---- */

/* Counts a call, and says whether it is to fail. */
bool saboteur_strikes(target of);

/* Whether every later call is to fail as well. */
bool saboteur_persists(void);

/* Whether an absolute path is on the disk that is being watched. */
bool saboteur_watches(const char *path);

/* Adds an event to the journal. `number` is an offset or a size. */
void saboteur_record(const char *kind, const char *path, uint64_t number, const void *bytes,
                     size_t n);

/* ---- heap.c ---- */

/* Until this is called, allocations are neither failed nor counted. */
void saboteur_watch_heap(void);
size_t saboteur_count_unfreed(void);

#endif
