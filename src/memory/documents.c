/* engram_list(), engram_show(), engram_forget(), engram_forget_origin() and engram_get_attached().
 */
#include "memory/erase.h"
#include "memory/hosting.h"
#include "memory/lookup.h"
#include "memory/note.h"
#include "memory/parcel.h"
#include "net/url.h"
#include "store/attachments.h"
#include "store/origins.h"
#include "store/readings.h"

#include <string.h>

typedef struct {
    engram *memory;
    engram_document_fn *visit;
    void *user;
    bool with_text, any, stopped;
} visitor;

typedef struct {
    const engram_stored_document *document;
    engram_buffer paths, list; /* the second points into the first */
} provenance;

static engram_status note_origin(const engram_origin *origin, void *user, engram_error *err)
{
    provenance *p = user;
    if (origin->device == ENGRAM_UNWATCHED || p->document->n_passages == 0)
        engram_buffer_put(&p->paths, origin->path, strlen(origin->path) + 1);
    return engram_buffer_status(&p->paths, err);
}

static engram_status list_imports(engram_store *store, provenance *p, engram_error *err)
{
    engram_status st = engram_store_each_origin(store, p->document->id, note_origin, p, err);
    for (size_t at = 0; st == ENGRAM_OK && at < p->paths.size;) {
        const char *path = engram_buffer_text(&p->paths) + at;
        engram_buffer_put(&p->list, &path, sizeof path);
        at += strlen(path) + 1;
    }
    return st == ENGRAM_OK ? engram_buffer_status(&p->list, err) : st;
}

static engram_status present(const engram_stored_document *stored, void *user, engram_error *err)
{
    visitor *v = user;
    engram_buffer text = {0};
    provenance from = {stored};
    engram_status st = engram_poll(&v->memory->observer, err);
    if (st == ENGRAM_OK) st = list_imports(v->memory->store, &from, err);
    if (st == ENGRAM_OK && v->with_text)
        st = engram_document_text(v->memory->store, stored->id, &text, NULL, err);
    engram_document document = {
        .id = stored->name,
        .space = stored->space,
        .title = stored->title,
        .metadata = stored->metadata,
        .text = v->with_text ? engram_buffer_text(&text) : NULL,
        .n_bytes = stored->n_bytes,
        .n_passages = stored->n_passages,
        .modified = stored->modified,
        .origins = from.list.data,
        .n_origins = from.list.size / sizeof(const char *),
    };
    v->any = true;
    v->stopped = st == ENGRAM_OK && !v->visit(&document, v->user);
    engram_buffer_free(&text);
    engram_buffer_free(&from.paths);
    engram_buffer_free(&from.list);
    return v->stopped ? ENGRAM_ERR_CANCELLED : st;
}

/* A conversation would bury the documents under its messages. */
static engram_status present_unless_message(const engram_stored_document *d, void *user,
                                            engram_error *err)
{
    visitor *v = user;
    bool is_message =
        strncmp(d->space, ENGRAM_CONVERSATION_SPACE, strlen(ENGRAM_CONVERSATION_SPACE)) == 0 &&
        strstr(d->metadata, "\"conversation\":");
    v->any = true;
    return is_message ? engram_poll(&v->memory->observer, err) : present(d, v, err);
}

static engram_status begin(engram *memory, engram_access access, engram_error *err)
{
    engram_status st = engram_enter(memory, err);
    if (st == ENGRAM_OK) st = engram_need_store(memory, false, err);
    return st == ENGRAM_OK ? engram_store_begin(memory->store, access, err) : st;
}

engram_status engram_list(engram *memory, const char *space, engram_document_fn *visit, void *user,
                          engram_error *err)
{
    visitor v = {.memory = memory, .visit = visit, .user = user};
    engram_status st = begin(memory, ENGRAM_TO_READ, err);
    if (st == ENGRAM_OK)
        st = engram_store_end(memory->store,
                              engram_store_each_document(memory->store, space,
                                                         space ? present : present_unless_message,
                                                         &v, err),
                              err);
    if (v.stopped || st == ENGRAM_ERR_NOT_FOUND) st = ENGRAM_OK;
    if (st == ENGRAM_OK && !v.any)
        engram_warn(&memory->observer, "%s in %s is empty",
                    space ? "that space of the store" : "the store", memory->folder);
    return engram_leave(memory, st, NULL);
}

engram_status engram_show(engram *memory, const char *id, const char *space,
                          engram_document_fn *visit, void *user, engram_error *err)
{
    visitor v = {.memory = memory, .visit = visit, .user = user, .with_text = true};
    engram_status st = begin(memory, ENGRAM_TO_READ, err);
    if (st == ENGRAM_OK)
        st = engram_store_end(memory->store,
                              engram_look_up(memory, id, space, false, present, &v, err), err);
    return engram_leave(memory, v.stopped ? ENGRAM_OK : st, NULL);
}

static engram_status note_id(const engram_stored_document *document, void *ids, engram_error *err)
{
    engram_buffer_put(ids, &document->id, sizeof document->id);
    return engram_buffer_status(ids, err);
}

engram_status engram_get_attached(engram *memory, const char *id, const char *space,
                                  engram_buffer *out, engram_error *err)
{
    engram_status st = begin(memory, ENGRAM_TO_READ, err);
    if (st != ENGRAM_OK) return engram_leave(memory, st, NULL);
    engram_buffer ids = {0};
    st = engram_look_up(memory, id, space, false, note_id, &ids, err);
    if (st == ENGRAM_OK)
        st = engram_store_get_attachment(memory->store, *(const int64_t *)ids.data, out, err);
    engram_buffer_free(&ids);
    return engram_leave(memory, engram_store_end(memory->store, st, err), NULL);
}

static engram_status forget_origin(engram *memory, const char *name, const char *space,
                                   engram_error *err)
{
    if (!name || *name == '\0') return engram_fail(err, ENGRAM_ERR_INVALID, "the origin is empty");
    engram_tally *t = &memory->tally;
    engram_buffer origin = {0};
    int64_t n_unread = 0;
    engram_status st = engram_origin_of(name, &origin, err);
    if (st == ENGRAM_OK)
        st = engram_store_drop_origin(memory->store, origin.data, space, t, &n_unread, err);
    if (st == ENGRAM_OK && t->n_removed + t->n_unchanged + t->n_bytes_freed == 0 && n_unread == 0)
        st = engram_fail(err, ENGRAM_ERR_NOT_FOUND, "nothing in %s came from %s",
                         space ? "that space" : "the store", engram_buffer_text(&origin));
    if (st == ENGRAM_OK && t->n_unchanged > 0)
        engram_note(memory, "Documents that stay, since they also came from elsewhere: %llu.",
                    (unsigned long long)t->n_unchanged);
    if (st == ENGRAM_OK && n_unread > 0)
        engram_note(memory, "Passages that lose its KV and keys: %lld. Run `engram read`.",
                    (long long)n_unread);
    engram_buffer_free(&origin);
    return st;
}

/* An import's own name can only mean undoing it. */
static engram_status forget(engram *memory, const char *id, const char *space, engram_error *err)
{
    engram_buffer ids = {0};
    engram_error cause;
    engram_status st = engram_look_up(memory, id, space, true, note_id, &ids, err);
    if (st == ENGRAM_OK) {
        st = engram_store_remove_documents(memory->store, &ids, &memory->tally, err);
    } else if (st == ENGRAM_ERR_NOT_FOUND && (!memory->fence || engram_is_absolute_origin(id))) {
        st = forget_origin(memory, id, space, &cause);
        if (st != ENGRAM_OK && (st != ENGRAM_ERR_NOT_FOUND || (id && engram_is_url(id))) && err)
            *err = cause;
    }
    engram_buffer_free(&ids);
    return st;
}

typedef engram_status remover_fn(engram *memory, const char *name, const char *space,
                                 engram_error *err);

static engram_status try_removing(remover_fn *remove, engram *memory, const char *name,
                                  const char *space, engram_error *err)
{
    engram_status st = begin(memory, ENGRAM_TO_WRITE, err);
    if (st != ENGRAM_OK) return st;
    st = remove(memory, name, space, err);
    if (st == ENGRAM_OK) st = engram_store_sweep(memory->store, &memory->tally.n_bytes_freed, err);
    return engram_store_end(memory->store, st, err);
}

static engram_status remove_by(remover_fn *remove, engram *memory, const char *name,
                               const char *space, engram_tally *tally, engram_error *err)
{
    engram_status st = engram_tally_check(tally, err);
    if (st != ENGRAM_OK) return st;
    do st = try_removing(remove, memory, name, space, err);
    while (engram_room_was_made(memory, st));
    if (st == ENGRAM_OK) engram_erase_traces(memory);
    return engram_leave(memory, st, st == ENGRAM_OK ? tally : NULL);
}

engram_status engram_forget(engram *memory, const char *id, const char *space, engram_tally *tally,
                            engram_error *err)
{
    return remove_by(forget, memory, id, space, tally, err);
}

engram_status engram_forget_origin(engram *memory, const char *origin, const char *space,
                                   engram_tally *tally, engram_error *err)
{
    return remove_by(forget_origin, memory, origin, space, tally, err);
}
