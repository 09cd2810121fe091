/* Sharing numbered tasks among threads, of which the caller's is one. */
#ifndef ENGRAM_BASE_PARALLEL_H
#define ENGRAM_BASE_PARALLEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef bool engram_task_fn(void *user, size_t index);

/* Threads that wait between jobs. Each starts when a job first has work for it. */
typedef struct engram_pool engram_pool;

/* NULL if out of memory. */
engram_pool *engram_pool_new(uint32_t n_threads);
void engram_pool_free(engram_pool *pool);

/* Runs task(user, i) for every i below n_tasks, and tells whether all returned true. The caller
 * works alone if the pool is NULL or has another's job, or if threads cannot be had. */
bool engram_pool_run(engram_pool *pool, size_t n_tasks, engram_task_fn *task, void *user);

/* The same, on threads that last for this one job. */
bool engram_parallel(uint32_t n_threads, size_t n_tasks, engram_task_fn *task, void *user);

#endif
