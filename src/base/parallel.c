#include "base/parallel.h"

#include <pthread.h>
#include <stdatomic.h>

enum { MAX_HELPERS = 63 };

typedef struct {
    engram_task_fn *task;
    void *user;
    size_t n_tasks;
    atomic_size_t next;
    atomic_bool failed;
} job;

static void *work(void *shared)
{
    job *j = shared;
    for (size_t i = j->next++; i < j->n_tasks; i = j->next++)
        if (!j->task(j->user, i)) j->failed = true;
    return NULL;
}

bool engram_parallel(uint32_t n_threads, size_t n_tasks, engram_task_fn *task, void *user)
{
    job j = {.task = task, .user = user, .n_tasks = n_tasks};
    pthread_t helpers[MAX_HELPERS];
    size_t n = 0;
    while (n < MAX_HELPERS && n + 1 < n_threads && n + 1 < n_tasks &&
           pthread_create(&helpers[n], NULL, work, &j) == 0)
        n++;
    work(&j);
    while (n > 0) pthread_join(helpers[--n], NULL);
    return !j.failed;
}
