#include "proxy/errand.h"

#include "base/worker.h"

static void *carry_out(void *user)
{
    engram_errand *errand = user;
    errand->run(errand->user);
    engram_monitor_enter(&errand->monitor);
    errand->is_done = true;
    engram_monitor_announce(&errand->monitor);
    engram_monitor_leave(&errand->monitor);
    return NULL;
}

void engram_errand_start(engram_errand *errand, void (*run)(void *user), void *user)
{
    *errand = (engram_errand){.run = run, .user = user};
    engram_monitor_init(&errand->monitor);
    errand->is_running = engram_worker_start(&errand->thread, carry_out, errand, NULL) == ENGRAM_OK;
    if (errand->is_running) return;
    engram_monitor_free(&errand->monitor);
    run(user);
}

bool engram_errand_await(engram_errand *errand, int64_t most_ms)
{
    if (!errand->is_running) return true;
    engram_monitor_enter(&errand->monitor);
    if (!errand->is_done) engram_monitor_wait(&errand->monitor, most_ms);
    bool is_done = errand->is_done;
    engram_monitor_leave(&errand->monitor);
    if (!is_done) return false;
    pthread_join(errand->thread, NULL);
    engram_monitor_free(&errand->monitor);
    errand->is_running = false;
    return true;
}
