#include "service/pool.h"

#include "base/monitor.h"
#include "base/worker.h"
#include "memory/hosting.h"

#include <stdlib.h>

enum { N_LOOKERS = 4, N_SEATS = N_LOOKERS + ENGRAM_N_LANES - 1, TICK_MS = 50, LONG_MS = 60000 };

typedef struct {
    engram_lane lane;
    engram *memory;
    engram_client *client; /* NULL if it is free */
} seat;

typedef struct waiter {
    engram_client *client;
    seat *granted;
    pthread_cond_t called; /* its own, or every waiter would wake for each free seat */
    struct waiter *next;
} waiter;

struct engram_handle_pool {
    engram_monitor monitor;
    seat seats[N_SEATS];
    waiter *queues[ENGRAM_N_LANES];
    size_t max_waiting;
    engram_handle_pool_state state;

    pthread_t warden;
    bool has_warden, warden_sleeps, is_closing;
};

/* Work that is under way cannot see its client hang up, or the time run out. */
static void *patrol(void *user)
{
    engram_handle_pool *pool = user;
    engram_monitor_enter(&pool->monitor);
    for (bool was_idle = true; !pool->is_closing;) {
        bool is_idle = true;
        for (seat *s = pool->seats; s < pool->seats + N_SEATS; s++) {
            is_idle &= !s->client;
            if (s->client && (engram_client_poll(s->client, NULL) != ENGRAM_OK ||
                              (s->client->yields && pool->queues[s->lane])))
                engram_cancel(s->memory);
        }
        pool->warden_sleeps = is_idle && was_idle;
        was_idle = is_idle && !pool->warden_sleeps;
        engram_monitor_wait(&pool->monitor, pool->warden_sleeps ? LONG_MS : TICK_MS);
    }
    engram_monitor_leave(&pool->monitor);
    return NULL;
}

static void relay_event(const engram_event *event, void *user)
{
    engram_client_hear(event, ((const seat *)user)->client);
}

static engram_status open_seat(seat *s, engram_options options, const engram_fence *fence,
                               engram_error *err)
{
    options.on_event = relay_event;
    options.user = s;
    engram_status st = engram_open(&options, &s->memory, err);
    if (st == ENGRAM_OK) engram_host(s->memory, fence);
    if (st == ENGRAM_OK && s->lane != ENGRAM_LANE_MODEL) engram_forgo_models(s->memory);
    return st;
}

engram_status engram_handle_pool_open(const engram_options *options, const engram_fence *fence,
                                      size_t max_waiting, engram_handle_pool **out,
                                      engram_error *err)
{
    engram_handle_pool *pool = *out = calloc(1, sizeof *pool);
    if (!pool) return engram_fail_nomem(err);
    engram_monitor_init(&pool->monitor);
    pool->max_waiting = max_waiting;
    engram_status st = ENGRAM_OK;
    for (size_t i = 0; st == ENGRAM_OK && i < N_SEATS; i++) {
        pool->seats[i].lane = i < ENGRAM_N_LANES ? (engram_lane)i : ENGRAM_LANE_LOOK;
        st = open_seat(&pool->seats[i], *options, fence, err);
    }
    if (st == ENGRAM_OK) st = engram_worker_start(&pool->warden, patrol, pool, err);
    pool->has_warden = st == ENGRAM_OK;
    return st;
}

void engram_handle_pool_close(engram_handle_pool *pool)
{
    if (!pool) return;
    engram_monitor_enter(&pool->monitor);
    pool->is_closing = true;
    engram_monitor_announce(&pool->monitor);
    engram_monitor_leave(&pool->monitor);
    if (pool->has_warden) pthread_join(pool->warden, NULL);
    for (size_t i = 0; i < N_SEATS; i++) engram_close(pool->seats[i].memory);
    engram_monitor_free(&pool->monitor);
    free(pool);
}

/* A free seat, if there is one. Otherwise any client that yields is told to. */
static seat *find_seat(engram_handle_pool *pool, engram_lane lane, const engram_client *client)
{
    for (seat *s = pool->seats; s < pool->seats + N_SEATS; s++) {
        if (s->lane != lane) continue;
        if (!s->client) return s;
        if (s->client->yields && !client->yields) engram_cancel(s->memory);
    }
    return NULL;
}

static engram_status queue_up(engram_handle_pool *pool, engram_lane lane, waiter *self,
                              engram_error *err)
{
    size_t n_ahead = 0;
    waiter **link = &pool->queues[lane];
    for (; *link; link = &(*link)->next) n_ahead++;
    if (self->client->yields || n_ahead >= pool->max_waiting) {
        self->client->refusal = ENGRAM_TOO_BUSY;
        return engram_fail(err, ENGRAM_ERR_CANCELLED,
                           "too busy: %zu requests are waiting already (--queue); try again",
                           n_ahead);
    }
    *link = self;
    pool->state.n_waiting++;
    pthread_cond_init(&self->called, NULL);
    engram_status st = ENGRAM_OK;
    while (!self->granted && (st = engram_client_poll(self->client, err)) == ENGRAM_OK)
        engram_wait_on(&self->called, &pool->monitor.lock, TICK_MS);
    pthread_cond_destroy(&self->called);
    pool->state.n_waiting--;

    for (link = &pool->queues[lane]; *link && *link != self;) link = &(*link)->next;
    if (*link) *link = self->next;
    return st;
}

engram_status engram_handle_pool_take(engram_handle_pool *pool, engram_lane lane,
                                      engram_client *client, engram **out, engram_error *err)
{
    engram_monitor_enter(&pool->monitor);
    waiter self = {.client = client, .granted = find_seat(pool, lane, client)};
    engram_status st = self.granted ? ENGRAM_OK : queue_up(pool, lane, &self, err);
    if (self.granted) self.granted->client = client;
    *out = self.granted ? self.granted->memory : NULL;
    if (pool->warden_sleeps) engram_monitor_announce(&pool->monitor);
    pool->warden_sleeps = false;
    engram_monitor_leave(&pool->monitor);
    return st;
}

void engram_handle_pool_give_back(engram_handle_pool *pool, engram *memory)
{
    seat *s = pool->seats;
    while (s->memory != memory) s++;
    engram_monitor_enter(&pool->monitor);
    engram_uncancel(memory);
    if (s->lane == ENGRAM_LANE_MODEL) {
        pool->state.holds_model = engram_holds_model(memory);
        pool->state.model_used_ms = engram_now_ms();
    }
    waiter *next = pool->queues[s->lane];
    s->client = next ? next->client : NULL;
    if (next) {
        pool->queues[s->lane] = next->next;
        next->granted = s;
        pthread_cond_signal(&next->called);
    }
    engram_monitor_leave(&pool->monitor);
}

engram_handle_pool_state engram_handle_pool_describe(engram_handle_pool *pool)
{
    engram_monitor_enter(&pool->monitor);
    engram_handle_pool_state state = pool->state;
    engram_monitor_leave(&pool->monitor);
    return state;
}
