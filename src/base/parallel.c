#include "base/parallel.h"

#include "base/clock.h"
#include "base/worker.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

/* Waking a thread takes about as long as a small search, so it stays awake a little first. */
#define SPIN_MS 0.1

typedef struct {
    engram_task_fn *task;
    void *user;
    size_t n_tasks;
    atomic_size_t next;
    atomic_bool failed;
} job;

struct engram_pool {
    pid_t owner; /* a forked child has none of the threads */
    atomic_bool taken;
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    job *open; /* NULL once helpers may no longer join it */
    bool stopping;
    atomic_size_t n_posted, n_working; /* change under the mutex; atomic, to be watched without */
    size_t n_helpers, max_helpers;
    pthread_t helpers[];
};

static void work(job *j)
{
    for (size_t i = j->next++; i < j->n_tasks; i = j->next++)
        if (!j->task(j->user, i)) j->failed = true;
}

/* Waits until a counter no longer has this value. Returns with the mutex held. */
static void await_change(engram_pool *pool, const atomic_size_t *counter, size_t value)
{
    double deadline = engram_now_ms() + SPIN_MS;
    while (engram_now_ms() < deadline)
        if (*counter != value && pthread_mutex_trylock(&pool->mutex) == 0) return;
    pthread_mutex_lock(&pool->mutex);
    while (*counter == value) pthread_cond_wait(&pool->changed, &pool->mutex);
}

static void *help(void *shared)
{
    engram_pool *pool = shared;
    for (size_t seen = 0;;) {
        await_change(pool, &pool->n_posted, seen);
        seen = pool->n_posted;
        job *j = pool->open;
        bool stopping = pool->stopping;
        if (j) pool->n_working++;
        pthread_mutex_unlock(&pool->mutex);
        if (stopping) return NULL;
        if (!j) continue;

        work(j);
        pthread_mutex_lock(&pool->mutex);
        pool->n_working--;
        pthread_cond_broadcast(&pool->changed);
        pthread_mutex_unlock(&pool->mutex);
    }
}

engram_pool *engram_pool_new(uint32_t n_threads)
{
    engram_pool *pool = calloc(1, sizeof *pool + n_threads * sizeof *pool->helpers);
    if (!pool) return NULL;
    pool->owner = getpid();
    pool->mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    pool->changed = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    pool->max_helpers = n_threads > 0 ? n_threads - 1 : 0;
    return pool;
}

/* A NULL job stops the helpers. */
static void post(engram_pool *pool, job *j)
{
    pthread_mutex_lock(&pool->mutex);
    pool->open = j;
    pool->stopping = !j;
    pool->n_posted++;
    pthread_cond_broadcast(&pool->changed);
    pthread_mutex_unlock(&pool->mutex);
}

void engram_pool_free(engram_pool *pool)
{
    if (pool && pool->owner == getpid()) {
        post(pool, NULL);
        while (pool->n_helpers > 0) pthread_join(pool->helpers[--pool->n_helpers], NULL);
        pthread_cond_destroy(&pool->changed);
        pthread_mutex_destroy(&pool->mutex);
    }
    free(pool);
}

static void hire(engram_pool *pool, size_t n_wanted)
{
    while (pool->n_helpers < n_wanted && pool->n_helpers < pool->max_helpers &&
           engram_worker_start(&pool->helpers[pool->n_helpers], help, pool, NULL) == ENGRAM_OK)
        pool->n_helpers++;
}

bool engram_pool_run(engram_pool *pool, size_t n_tasks, engram_task_fn *task, void *user)
{
    job j = {.task = task, .user = user, .n_tasks = n_tasks};
    if (!pool || n_tasks < 2 || pool->max_helpers == 0 || pool->owner != getpid() ||
        atomic_exchange(&pool->taken, true)) {
        work(&j);
        return !j.failed;
    }

    hire(pool, n_tasks - 1);
    post(pool, &j);
    work(&j);
    pthread_mutex_lock(&pool->mutex);
    pool->open = NULL;
    for (size_t n; (n = pool->n_working) > 0; await_change(pool, &pool->n_working, n))
        pthread_mutex_unlock(&pool->mutex);
    pthread_mutex_unlock(&pool->mutex);
    pool->taken = false;
    return !j.failed;
}

bool engram_parallel(uint32_t n_threads, size_t n_tasks, engram_task_fn *task, void *user)
{
    engram_pool *pool = engram_pool_new(n_threads);
    bool done = engram_pool_run(pool, n_tasks, task, user);
    engram_pool_free(pool);
    return done;
}
