/* engram_list(), engram_show() and engram_forget(). */
#include "memory/lookup.h"
#include "store/readings.h"

typedef struct {
    engram *memory;
    engram_document_fn *visit;
    void *user;
    bool with_text, any, stopped;
} visitor;

static engram_status present(const engram_stored_document *stored, void *user, engram_error *err)
{
    visitor *v = user;
    engram_buffer text = {0};
    engram_status st = engram_poll(&v->memory->observer, err);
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
    };
    v->any = true;
    v->stopped = st == ENGRAM_OK && !v->visit(&document, v->user);
    engram_buffer_free(&text);
    return v->stopped ? ENGRAM_ERR_CANCELLED : st;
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
        st = engram_store_end(
            memory->store, engram_store_each_document(memory->store, space, present, &v, err), err);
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

static engram_status forget(engram *memory, const char *id, const char *space, engram_error *err)
{
    engram_buffer ids = {0};
    engram_status st = engram_look_up(memory, id, space, true, note_id, &ids, err);
    if (st == ENGRAM_OK)
        st = engram_store_remove_documents(memory->store, &ids, &memory->tally, err);
    if (st == ENGRAM_OK) st = engram_store_sweep(memory->store, &memory->tally.n_bytes_freed, err);
    engram_buffer_free(&ids);
    return st;
}

engram_status engram_forget(engram *memory, const char *id, const char *space, engram_tally *tally,
                            engram_error *err)
{
    engram_status st = begin(memory, ENGRAM_TO_WRITE, err);
    if (st == ENGRAM_OK) st = engram_store_end(memory->store, forget(memory, id, space, err), err);
    return engram_leave(memory, st, st == ENGRAM_OK ? tally : NULL);
}
