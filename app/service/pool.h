/* A server's handles, which clients borrow in turn. Safe in any thread.
 *
 * The work is done on the client's own thread, so nothing is handed over. Only one handle loads
 * models, and nothing else has to wait for it. */
#ifndef ENGRAM_SERVICE_POOL_H
#define ENGRAM_SERVICE_POOL_H

#include "base/fence.h"
#include "service/client.h"

typedef enum {
    ENGRAM_LANE_LOOK,  /* several handles */
    ENGRAM_LANE_WRITE, /* one: a queue is fairer than the store's lock, and has no pauses */
    ENGRAM_LANE_MODEL,
    ENGRAM_LANE_FETCH, /* for downloads, which no question should interrupt */
    ENGRAM_N_LANES
} engram_lane;

typedef struct engram_handle_pool engram_handle_pool;

/* Borrows the fence. Each lane has a queue of up to max_waiting. */
engram_status engram_handle_pool_open(const engram_options *options, const engram_fence *fence,
                                      size_t max_waiting, engram_handle_pool **out,
                                      engram_error *err);

/* Every handle has been given back. Accepts NULL. */
void engram_handle_pool_close(engram_handle_pool *pool);

/* Waits for a handle. Its events go to the client, and its calls are cancelled when the client's
 * work is. */
engram_status engram_handle_pool_take(engram_handle_pool *pool, engram_lane lane,
                                      engram_client *client, engram **out, engram_error *err);
void engram_handle_pool_give_back(engram_handle_pool *pool, engram *memory);

typedef struct {
    size_t n_waiting;
    bool holds_model;
    double model_used_ms; /* by engram_now_ms(): when its handle was last given back */
} engram_handle_pool_state;

engram_handle_pool_state engram_handle_pool_describe(engram_handle_pool *pool);

#endif
