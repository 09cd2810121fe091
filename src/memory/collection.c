#include "memory/collection.h"

#include "base/number.h"
#include "store/readings.h"

#include <stdlib.h>

typedef struct {
    int64_t reader;
    engram_digest passage;
} casualty;

static size_t n_printers(const engram_collection *c)
{
    return engram_n_printers(&c->all.printers);
}

static const engram_printer *printer_at(const engram_collection *c, size_t index)
{
    return (const engram_printer *)c->all.printers.data + index;
}

/* Their number, if there is no such printer. */
static size_t index_of(const engram_collection *c, int64_t printer)
{
    size_t i = 0;
    while (i < n_printers(c) && printer_at(c, i)->id != printer) i++;
    return i;
}

engram_status engram_collection_start(engram_collection *c, engram *memory, engram_error *err)
{
    *c = (engram_collection){.memory = memory};
    engram_status st = engram_find_printers(memory, true, &c->all, err);
    if (st != ENGRAM_OK) return st;
    engram_vector_space space = engram_printer_space(c->all.target);
    size_t widest = space.dim;
    c->album.dim = space.dim;
    c->crossings = calloc(n_printers(c) + 1, sizeof *c->crossings);
    for (size_t i = 0; c->crossings && i < n_printers(c); i++) {
        widest = engram_max(widest, printer_at(c, i)->dim);
        c->crossings[i].needed = c->crossings[i].usable =
            engram_prints_in(printer_at(c, i), &space);
    }
    c->vector = calloc(widest, sizeof *c->vector);
    c->crossed = calloc(space.dim, sizeof *c->crossed);
    return c->crossings && c->vector && c->crossed ? ENGRAM_OK : engram_fail_nomem(err);
}

static engram_status fit(engram_collection *c, size_t index, engram_error *err)
{
    const engram_printer *printer = printer_at(c, index);
    if (strcmp(printer->kind, c->all.kind.name) != 0)
        return engram_fail(err, ENGRAM_ERR_UNSUPPORTED, "they are %s, and not %s", printer->kind,
                           c->all.kind.name);
    engram_grid anchors = {0};
    engram_status st = engram_printer_anchors(c->memory, printer, &anchors, err);
    if (st == ENGRAM_OK)
        st = engram_bridge_to(c->memory, anchors, c->all.target, &c->crossings[index].bridge, err);
    engram_grid_free(&anchors);
    return st;
}

static engram_status open_crossing(engram_collection *c, size_t index, engram_error *err)
{
    engram_error cause;
    engram_status st = fit(c, index, &cause);
    if (st == ENGRAM_ERR_CANCELLED || st == ENGRAM_ERR_NOMEM)
        return engram_fail(err, st, "%s", cause.message);
    if (st != ENGRAM_OK)
        engram_warn(&c->memory->observer, "fingerprints from %s are left out: %s",
                    printer_at(c, index)->model, cause.message);
    c->crossings[index].needed = true;
    c->crossings[index].usable = st == ENGRAM_OK;
    return ENGRAM_OK;
}

typedef struct {
    const engram_collection *collection;
    bool *seen; /* by printer */
} census;

static engram_status note_printer(const engram_stored_print *print, void *user, engram_error *err)
{
    census *c = user;
    c->seen[index_of(c->collection, print->printer)] = true;
    return engram_poll(&c->collection->memory->observer, err);
}

engram_status engram_collection_prepare(engram_collection *c, const char *space, int64_t document,
                                        engram_error *err)
{
    if (n_printers(c) == 1) return ENGRAM_OK;
    engram_print_scope scope = {c->all.kind.name, space, document};
    census found = {c, calloc(n_printers(c) + 1, sizeof *found.seen)};
    if (!found.seen) return engram_fail_nomem(err);
    engram_status st = engram_store_each_print(c->memory->store, &scope, note_printer, &found, err);
    for (size_t i = 0; st == ENGRAM_OK && i < n_printers(c); i++)
        if (found.seen[i] && !c->crossings[i].needed) st = open_crossing(c, i, err);
    free(found.seen);
    return st;
}

static engram_status add_print(const engram_stored_print *print, void *user, engram_error *err)
{
    engram_collection *c = user;
    size_t index = index_of(c, print->printer);
    const engram_crossing *crossing = &c->crossings[index];
    if (print->document == c->passed_over) return ENGRAM_OK;
    c->n_missing += index == n_printers(c);
    if (!crossing->usable) return ENGRAM_OK;

    const engram_printer *printer = printer_at(c, index);
    engram_vector_space space = engram_printer_space(printer);
    if (engram_vector_decode(&space, &print->digest, print->vector, print->size, c->vector, NULL) !=
        ENGRAM_OK) {
        engram_buffer_put(&c->damaged, &(casualty){printer->reader, print->digest},
                          sizeof(casualty));
        return engram_buffer_status(&c->damaged, err);
    }
    bool bridged = crossing->bridge.map.numbers != NULL;
    if (bridged) engram_bridge_cross(&crossing->bridge, c->vector, c->crossed);
    engram_status st = engram_album_add(&c->album, print->document,
                                        bridged ? c->crossed : c->vector, bridged, err);
    return st == ENGRAM_OK ? engram_poll(&c->memory->observer, err) : st;
}

engram_status engram_collection_load(engram_collection *c, const char *space, int64_t document,
                                     engram_error *err)
{
    engram_print_scope scope = {c->all.kind.name, space, document};
    return engram_store_each_print(c->memory->store, &scope, add_print, c, err);
}

/* Dropped, they count as unread. If that fails, the next comparison tries again. */
static void drop_damaged(engram_collection *c)
{
    engram_store *store = c->memory->store;
    const casualty *damaged = c->damaged.data;
    size_t n = c->damaged.size / sizeof *damaged;
    engram_warn(&c->memory->observer,
                "damaged fingerprints were left out (%zu): run `engram read`, or import them again",
                n);
    engram_status st = engram_store_begin(store, ENGRAM_TO_WRITE_NOW, NULL);
    if (st != ENGRAM_OK) return;
    for (size_t i = 0; st == ENGRAM_OK && i < n; i++)
        st = engram_store_drop_reading(store, damaged[i].reader, &damaged[i].passage, NULL);
    engram_store_end(store, st, NULL);
}

void engram_collection_end(engram_collection *c)
{
    if (c->n_missing > 0)
        engram_warn(&c->memory->observer,
                    "passages without a %s fingerprint were left out (%zu): run `engram read`",
                    c->all.kind.name, c->n_missing);
    if (c->damaged.size > 0) drop_damaged(c);
    for (size_t i = 0; c->crossings && i < n_printers(c); i++)
        engram_bridge_free(&c->crossings[i].bridge);
    free(c->crossings);
    free(c->vector);
    free(c->crossed);
    engram_buffer_free(&c->damaged);
    engram_buffer_free(&c->all.printers);
    engram_album_free(&c->album);
}
