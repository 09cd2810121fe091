/* Squaring a cold store with the catalogue. */
#include "memory/purge.h"

#include "memory/handle.h"

#include <stdlib.h>

/* Both lists are of engram_cold_object. The catalogue's is taken first, so that an object which
 * arrives meanwhile cannot seem to be missing. */
typedef struct {
    engram *memory;
    engram_site *site;
    engram_cold_name folder;
    engram_buffer catalogued, listed;
} survey;

/* Whatever is not named as an object is someone else's. */
static engram_status note(const char *name, uint64_t size, void *user, engram_error *err)
{
    survey *s = user;
    engram_cold_object object = {s->folder, size};
    if (engram_digest_parse(name, &(engram_digest){0})) {
        memcpy(strchr(object.name.text, '\0'), name, sizeof(engram_hex));
        engram_buffer_put(&s->listed, &object, sizeof object);
    }
    return s->listed.failed ? engram_fail_nomem(err) : engram_poll(&s->memory->observer, err);
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const engram_cold_object *)a)->name.text,
                  ((const engram_cold_object *)b)->name.text);
}

static size_t length(const engram_buffer *objects)
{
    return objects->size / sizeof(engram_cold_object);
}

static void sort(engram_buffer *objects)
{
    if (objects->size > 0)
        qsort(objects->data, length(objects), sizeof(engram_cold_object), by_name);
}

static const engram_cold_object *look_up(const engram_buffer *sorted,
                                         const engram_cold_object *object)
{
    if (sorted->size == 0) return NULL;
    return bsearch(object, sorted->data, length(sorted), sizeof *object, by_name);
}

/* Objects from before the store was moved or copied are in another folder, which was not listed. */
static bool is_lost(const survey *s, const engram_cold_object *object)
{
    const engram_cold_object *found = look_up(&s->listed, object);
    if (found) return found->n_bytes != object->n_bytes;
    return strncmp(object->name.text, s->folder.text, strlen(s->folder.text)) == 0;
}

static engram_status condemn(const survey *s, engram_error *err)
{
    engram_store *store = s->memory->store;
    const engram_cold_object *catalogued = s->catalogued.data, *listed = s->listed.data;
    engram_status st = engram_store_begin(store, ENGRAM_TO_WRITE, err);
    if (st != ENGRAM_OK) return st;
    st = engram_cold_condemn_announced(store, s->site->place, err);
    for (size_t i = 0; st == ENGRAM_OK && i < length(&s->catalogued); i++)
        if (is_lost(s, &catalogued[i])) st = engram_cold_condemn(store, &catalogued[i].name, err);
    for (size_t i = 0; st == ENGRAM_OK && i < length(&s->listed); i++)
        if (!look_up(&s->catalogued, &listed[i]))
            st = engram_cold_condemn_stray(store, s->site->place, &listed[i], err);
    return engram_store_end(store, st, err);
}

static engram_status compare(survey *s, engram_error *err)
{
    engram_error cause;
    engram_vault *vault = s->site->vault;
    engram_status st = engram_site_folder(s->memory, s->site, &s->folder, err);
    if (st == ENGRAM_OK)
        st = engram_cold_list(s->memory->store, s->site->place, &s->catalogued, err);
    if (st != ENGRAM_OK) return st;
    st = vault->ops->list(vault, s->folder.text, note, s, &cause);
    st = engram_site_note(s->site, st, &cause, err);
    if (st != ENGRAM_OK || !engram_site_is_up(s->site)) return st;
    sort(&s->catalogued);
    sort(&s->listed);
    return condemn(s, err);
}

engram_status engram_purge_strays(engram *memory, const char *place, engram_error *err)
{
    survey s = {memory};
    engram_status st =
        engram_need_site(memory, place, ENGRAM_TO_CHANGE, ENGRAM_PATIENT, &s.site, err);
    if (st == ENGRAM_OK && engram_site_is_up(s.site)) st = compare(&s, err);
    engram_buffer_free(&s.catalogued);
    engram_buffer_free(&s.listed);
    return st;
}
