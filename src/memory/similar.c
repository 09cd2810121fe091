/* engram_similar() and engram_duplicates(). */
#include "memory/kindred.h"
#include "memory/subject.h"
#include "store/documents.h"

#include <stdlib.h>

ENGRAM_ENDS_WITH(engram_similar_options, threshold);

enum {
    DEFAULT_K = 10,
    MANY_SHEETS = 20000 /* from here on, a search for each repays fitting the index */
};

#define DUPLICATE 0.9F /* paragraphs of one article can score 0.85; see docs/fingerprints.md */

typedef struct {
    engram_collection collection;
    engram_similar_options options;
    engram_neighbours_fn *visit;
    void *user;
    bool stopped;
} comparison;

typedef struct {
    engram_neighbour public; /* first, so a pointer to it is a pointer to the whole */
    char strings[];
} whole_neighbour;

static engram_status copy_document(const engram_stored_document *d, void *user, engram_error *err)
{
    whole_neighbour *whole =
        malloc(sizeof *whole + strlen(d->name) + strlen(d->space) + strlen(d->title) + 3);
    if (!whole) return engram_fail_nomem(err);
    char *space = stpcpy(whole->strings, d->name) + 1, *title = stpcpy(space, d->space) + 1;
    stpcpy(title, d->title);
    whole->public = (engram_neighbour){
        .id = whole->strings, .space = space, .title = title, .imported = d->n_passages == 0};
    *(engram_neighbour **)user = &whole->public;
    return ENGRAM_OK;
}

/* `other` is the sheet that they were compared with. */
static engram_status present(comparison *c, const engram_likeness *found, size_t n, size_t other,
                             engram_error *err)
{
    const engram_album *album = &c->collection.album;
    engram_neighbour **list = calloc(n + 1, sizeof(engram_neighbour *));
    engram_status st = list ? ENGRAM_OK : engram_fail_nomem(err);
    size_t n_listed = 0;
    for (size_t i = 0; st == ENGRAM_OK && i < n; i++) {
        const engram_sheet *sheet = engram_album_sheet(album, found[i].sheet);
        st = engram_store_get_document(c->collection.memory->store, sheet->document, copy_document,
                                       &list[n_listed], err);
        if (!list[n_listed]) continue;
        list[n_listed]->score = found[i].score;
        list[n_listed++]->bridged = sheet->bridged || engram_album_sheet(album, other)->bridged;
    }
    if (st == ENGRAM_OK)
        c->stopped = !c->visit((const engram_neighbour *const *)list, n_listed, c->user);
    for (size_t i = 0; i < n_listed; i++) free(list[i]);
    free(list);
    return st;
}

static engram_status list_nearest(comparison *c, engram_error *err)
{
    engram_album *album = &c->collection.album;
    engram_buffer list = {0};
    engram_status st =
        engram_album_close(album, 1, ENGRAM_VEC_SCAN, c->collection.memory->n_threads, err);
    if (st == ENGRAM_OK)
        st = engram_album_nearest(album, 0, c->options.k ? c->options.k : DEFAULT_K, &list, err);
    const engram_likeness *found = list.data;
    size_t n = list.size / sizeof *found;
    while (n > 0 && c->options.threshold > 0 && found[n - 1].score < c->options.threshold) n--;
    if (st == ENGRAM_OK) st = present(c, found, n, 0, err);
    engram_buffer_free(&list);
    return st;
}

/* `next` chains each original to its copies. */
static engram_status present_groups(comparison *c, const engram_likeness *originals, size_t *next,
                                    size_t n, engram_error *err)
{
    for (size_t i = n; i-- > 0;) {
        if (originals[i].sheet == i) continue;
        next[i] = next[originals[i].sheet];
        next[originals[i].sheet] = i;
    }
    engram_buffer group = {0};
    engram_status st = ENGRAM_OK;
    for (size_t first = 0; st == ENGRAM_OK && !c->stopped && first < n; first++) {
        if (originals[first].sheet != first || next[first] == 0) continue;
        engram_buffer_truncate(&group, 0);
        for (size_t i = first; i < n; i = next[i] ? next[i] : n)
            engram_buffer_put(&group, &(engram_likeness){i, originals[i].score}, sizeof *originals);
        st = engram_buffer_status(&group, err);
        if (st == ENGRAM_OK)
            st = present(c, group.data, group.size / sizeof *originals, first, err);
    }
    engram_buffer_free(&group);
    return st;
}

static engram_status list_duplicates(comparison *c, engram_error *err)
{
    engram *memory = c->collection.memory;
    engram_album *album = &c->collection.album;
    size_t n = engram_n_sheets(album);
    float threshold = c->options.threshold > 0 ? c->options.threshold : DUPLICATE;
    engram_likeness *originals = calloc(n + 1, sizeof *originals);
    size_t *next = calloc(n + 1, sizeof *next);
    engram_status st = originals && next ? ENGRAM_OK : engram_fail_nomem(err);
    if (st == ENGRAM_OK)
        st = engram_album_close(album, 0, n < MANY_SHEETS ? ENGRAM_VEC_SCAN : ENGRAM_VEC_AUTO,
                                memory->n_threads, err);
    if (st == ENGRAM_OK)
        st = engram_album_duplicates(album, threshold, &memory->observer, originals, err);
    if (st == ENGRAM_OK) st = present_groups(c, originals, next, n, err);
    free(originals);
    free(next);
    return st;
}

static engram_status start(comparison *c, engram *memory, const engram_similar_options *options,
                           engram_error *err)
{
    engram_status st = engram_enter(memory, err);
    if (st == ENGRAM_OK) st = engram_take_options(&c->options, sizeof c->options, options, err);
    if (st == ENGRAM_OK && !(c->options.threshold >= 0 && c->options.threshold <= 1))
        st = engram_fail(err, ENGRAM_ERR_INVALID, "the threshold must be between 0 and 1");
    return st;
}

static engram_status compare(comparison *c, engram_status (*list)(comparison *, engram_error *),
                             engram_error *err)
{
    engram_store *store = c->collection.memory->store;
    engram_status st = engram_collection_prepare(&c->collection, c->options.space, 0, err);
    if (st == ENGRAM_OK) st = engram_store_begin(store, ENGRAM_TO_READ, err);
    if (st != ENGRAM_OK) return st;
    size_t n_before = engram_n_sheets(&c->collection.album);
    st = engram_collection_load(&c->collection, c->options.space, 0, err);
    if (st == ENGRAM_OK && c->options.space && engram_n_sheets(&c->collection.album) == n_before)
        engram_warn(&c->collection.memory->observer, "the space \"%s\" has nothing to compare",
                    c->options.space);
    return engram_store_end(store, st == ENGRAM_OK ? list(c, err) : st, err);
}

static engram_status find_similar(comparison *c, engram *memory, const char *id, engram_error *err)
{
    engram_status st = engram_collect_kindred(&c->collection, memory, id, &c->options, err);
    if (st == ENGRAM_OK && engram_n_sheets(&c->collection.album) > 0) return list_nearest(c, err);
    if (st == ENGRAM_OK) st = engram_collection_start(&c->collection, memory, err);
    if (st == ENGRAM_OK) st = engram_collect_subject(&c->collection, id, &c->options, err);
    return st == ENGRAM_OK ? compare(c, list_nearest, err) : st;
}

engram_status engram_similar(engram *memory, const char *id, const engram_similar_options *options,
                             engram_neighbours_fn *visit, void *user, engram_error *err)
{
    comparison c = {.visit = visit, .user = user};
    engram_status st = start(&c, memory, options, err);
    if (st == ENGRAM_OK) st = find_similar(&c, memory, id, err);
    engram_collection_end(&c.collection);
    return engram_leave(memory, st, NULL);
}

engram_status engram_duplicates(engram *memory, const engram_similar_options *options,
                                engram_neighbours_fn *visit, void *user, engram_error *err)
{
    comparison c = {.visit = visit, .user = user};
    engram_status st = start(&c, memory, options, err);
    if (st == ENGRAM_OK) st = engram_collection_start(&c.collection, memory, err);
    if (st == ENGRAM_OK) st = compare(&c, list_duplicates, err);
    engram_collection_end(&c.collection);
    return engram_leave(memory, st, NULL);
}
