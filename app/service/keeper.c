#include "service/keeper.h"

#include "base/monitor.h"
#include "base/worker.h"
#include "memory/hosting.h"
#include "ops/call.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef __GLIBC__
#include <malloc.h>
#endif

enum {
    LULL_MS = 300, /* in which more may be stored, or asked */
    RIVAL_MS = 2000,
    FIRST_RETRY_MS = 15000,
    LAST_RETRY_MS = 3600000
};

struct engram_keeper {
    engram_handle_pool *pool;
    engram_keeper_options options;
    engram_client client;
    pthread_t thread;
    bool has_thread;

    engram_monitor monitor; /* guards the rest */
    unsigned chores;
    double due_ms, retry_ms;
    json_t *activity; /* or NULL */
    engram_error problem;
    uint64_t n_tokens_read;
    double ms_reading;
};

static void set_activity(engram_keeper *k, json_t *activity)
{
    engram_monitor_enter(&k->monitor);
    json_decref(k->activity);
    k->activity = activity;
    engram_monitor_leave(&k->monitor);
}

/* A line for each little reading would drown a log, but a download is worth knowing of. */
static void hear(const engram_event *event, void *user)
{
    engram_keeper *k = user;
    bool is_progress = event->kind == ENGRAM_EVENT_PROGRESS;
    if (is_progress) set_activity(k, engram_json_progress(event));
    if (k->options.log->on_event && (!is_progress || strcmp(event->subject, "bytes") == 0))
        k->options.log->on_event(event, k->options.log->user);
}

/* Fetches the models if they are wanted, and says whether there is anything to read. */
static engram_status prepare(engram_keeper *k, unsigned chores, bool *to_read, engram_error *err)
{
    engram *memory = NULL;
    engram_stats stats = {.size = sizeof stats};
    engram_status st =
        engram_handle_pool_take(k->pool, ENGRAM_LANE_FETCH, &k->client, &memory, err);
    if (st != ENGRAM_OK) return st;
    if (chores & ENGRAM_CHORE_READ) st = engram_get_stats(memory, &stats, err);
    *to_read = stats.n_unread + stats.n_partly_read > 0;
    if (st == ENGRAM_OK && (*to_read || chores & ENGRAM_CHORE_FETCH))
        st = engram_fetch_models(memory, err);
    engram_handle_pool_give_back(k->pool, memory);
    return st;
}

static engram_status read_backlog(engram_keeper *k, engram_error *err)
{
    engram *memory = NULL;
    engram_tally tally = {.size = sizeof tally};
    engram_status st =
        engram_handle_pool_take(k->pool, ENGRAM_LANE_MODEL, &k->client, &memory, err);
    if (st != ENGRAM_OK) return st;
    double start = engram_now_ms();
    set_activity(k,
                 engram_json_progress(&(engram_event){ENGRAM_EVENT_PROGRESS, "reading", "tokens"}));
    st = engram_release_stale_models(memory, err);
    if (st == ENGRAM_OK) st = engram_read(memory, &tally, err);
    engram_handle_pool_give_back(k->pool, memory);

    engram_monitor_enter(&k->monitor);
    k->n_tokens_read += tally.n_tokens_read;
    k->ms_reading += engram_now_ms() - start;
    engram_monitor_leave(&k->monitor);
    return st;
}

/* ENGRAM_ERR_CONFLICT if another server is reading. The lock only spares work, so having no place
 * for it is no failure. */
static engram_status do_chores(engram_keeper *k, unsigned chores, engram_error *err)
{
    bool to_read = false;
    int lock = open(k->options.lock_path, O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    engram_status st = lock >= 0 && flock(lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK
                           ? ENGRAM_ERR_CONFLICT
                           : prepare(k, chores, &to_read, err);
    if (st == ENGRAM_OK && to_read) st = read_backlog(k, err);
    if (lock >= 0) close(lock);
    set_activity(k, NULL);
    engram_client_free(&k->client);
    return st;
}

static double pause_after(engram_keeper *k, engram_status outcome, const engram_error *cause)
{
    if (outcome == ENGRAM_ERR_CONFLICT) return RIVAL_MS;
    if (outcome == ENGRAM_ERR_CANCELLED) return LULL_MS;
    if (outcome != ENGRAM_OK && strcmp(cause->message, k->problem.message) != 0)
        engram_warn(k->options.log, "%s; what is unread can be found by its words", cause->message);
    k->problem = outcome == ENGRAM_OK ? (engram_error){0} : *cause;
    k->retry_ms =
        outcome == ENGRAM_OK ? 0 : fmin(fmax(2 * k->retry_ms, FIRST_RETRY_MS), LAST_RETRY_MS);
    return fmax(k->retry_ms, LULL_MS);
}

/* Call it inside the monitor, which it leaves meanwhile. */
static void work(engram_keeper *k)
{
    unsigned chores = k->chores;
    engram_error cause;
    k->chores = 0;
    engram_monitor_leave(&k->monitor);
    engram_status st = do_chores(k, chores, &cause);
    engram_monitor_enter(&k->monitor);
    if (st != ENGRAM_OK) k->chores |= chores;
    k->due_ms = engram_now_ms() + pause_after(k, st, &cause);
}

/* Returns how long it is until the model could be idle. */
static double free_if_idle(engram_keeper *k)
{
    engram_handle_pool_state state = engram_handle_pool_describe(k->pool);
    double left = state.model_used_ms + k->options.idle_ms - engram_now_ms();
    if (!state.holds_model) return INFINITY;
    if (left > 0) return left;
    engram *memory = NULL;
    if (engram_handle_pool_take(k->pool, ENGRAM_LANE_MODEL, &k->client, &memory, NULL) != ENGRAM_OK)
        return INFINITY; /* its user will leave a note */
    engram_release_models(memory);
#ifdef __GLIBC__
    malloc_trim(0);
#endif
    engram_handle_pool_give_back(k->pool, memory);
    return INFINITY;
}

static void *keep(void *user)
{
    engram_keeper *k = user;
    engram_worker_give_way();
    engram_monitor_enter(&k->monitor);
    while (!engram_cancelled(&k->client.observer)) {
        double until_due = k->chores ? k->due_ms - engram_now_ms() : LAST_RETRY_MS;
        if (until_due <= 0)
            work(k);
        else
            engram_monitor_wait(&k->monitor, 1 + (int64_t)fmin(until_due, free_if_idle(k)));
    }
    engram_monitor_leave(&k->monitor);
    return NULL;
}

engram_status engram_keeper_start(engram_handle_pool *pool, const engram_keeper_options *options,
                                  engram_keeper **out, engram_error *err)
{
    engram_keeper *k = *out = calloc(1, sizeof *k);
    if (!k) return engram_fail_nomem(err);
    k->pool = pool;
    k->options = *options;
    k->client = (engram_client){.socket = -1, .observer = {hear, k}, .yields = true};
    engram_monitor_init(&k->monitor);
    engram_keeper_note(k, ENGRAM_CHORE_READ); /* what an earlier process left */
    engram_status st = engram_worker_start(&k->thread, keep, k, err);
    k->has_thread = st == ENGRAM_OK;
    return st;
}

void engram_keeper_stop(engram_keeper *keeper)
{
    if (!keeper) return;
    keeper->client.observer.cancelled = true;
    engram_keeper_note(keeper, ENGRAM_CHORE_FREE);
    if (keeper->has_thread) pthread_join(keeper->thread, NULL);
    engram_monitor_free(&keeper->monitor);
    free(keeper);
}

void engram_keeper_note(engram_keeper *keeper, unsigned chores)
{
    engram_keeper *k = keeper;
    unsigned wanted = chores & (ENGRAM_CHORE_FETCH | (k->options.reads ? ENGRAM_CHORE_READ : 0U));
    engram_monitor_enter(&k->monitor);
    bool is_news = wanted && !k->chores;
    if (is_news) k->due_ms = fmax(k->due_ms, engram_now_ms() + LULL_MS);
    k->chores |= wanted;
    if (is_news || chores & ENGRAM_CHORE_FREE) engram_monitor_announce(&k->monitor);
    engram_monitor_leave(&k->monitor);
}

json_t *engram_keeper_describe(engram_keeper *keeper)
{
    engram_keeper *k = keeper;
    engram_handle_pool_state state = engram_handle_pool_describe(k->pool);
    engram_monitor_enter(&k->monitor);
    json_t *record = json_pack(
        "{sb sI so? sI sf so?}", "model_loaded", state.holds_model, "waiting",
        (json_int_t)state.n_waiting, "activity", json_deep_copy(k->activity), "tokens_read",
        (json_int_t)k->n_tokens_read, "seconds_reading", round(k->ms_reading) / 1e3, "problem",
        k->problem.code ? engram_json_path(k->problem.message) : NULL);
    engram_monitor_leave(&k->monitor);
    return record;
}
