#ifndef ENGRAM_BASE_PARALLEL_H
#define ENGRAM_BASE_PARALLEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef bool engram_task_fn(void *user, size_t index);

/* Runs task(user, i) for every i below n_tasks, on up to n_threads threads of which the caller's is
 * one, and tells whether all returned true. Where threads cannot be had, fewer do the work. */
bool engram_parallel(uint32_t n_threads, size_t n_tasks, engram_task_fn *task, void *user);

#endif
