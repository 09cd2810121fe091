#include "memory/depot_internal.h"

#include "memory/handle.h"

#include <stdlib.h>

const engram_kind engram_whole_file_kind = {{'E', 'S', 'L', 'T'}, 1, "stored KV"};

engram_status engram_depot_open(const engram *memory, const engram_observer *observer,
                                engram_depot **out, engram_error *err)
{
    *out = NULL;
    engram_depot *depot = calloc(1, sizeof *depot);
    if (!depot) return engram_fail_nomem(err);
    pthread_mutex_init(&depot->lock, NULL);
    depot->n_threads = memory->n_threads;
    engram_status st = engram_connect(memory, true, observer, &depot->writer, err);
    if (st == ENGRAM_OK) st = engram_store_check_writable(depot->writer, err);
    if (st == ENGRAM_OK) st = engram_connect(memory, false, observer, &depot->reader, err);
    if (st == ENGRAM_OK) st = engram_store_spare_memory(depot->writer, err);
    if (st == ENGRAM_OK) st = engram_store_spare_memory(depot->reader, err);
    if (st == ENGRAM_OK)
        *out = depot;
    else
        engram_depot_close(depot);
    return st;
}

void engram_depot_close(engram_depot *depot)
{
    if (!depot) return;
    engram_store_close(depot->reader);
    engram_store_close(depot->writer);
    engram_buffer_free(&depot->used);
    engram_buffer_free(&depot->damaged);
    pthread_mutex_destroy(&depot->lock);
    free(depot);
}
