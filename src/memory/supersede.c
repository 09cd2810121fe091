#include "memory/supersede.h"

#include "memory/ingest.h"
#include "memory/lookup.h"
#include "store/barred.h"
#include "text/json.h"

/* Takes over the value. */
static engram_status set_key(engram_buffer *metadata, const char *key, json_t *value,
                             engram_error *err)
{
    json_t *object = NULL;
    engram_status st =
        engram_json_parse(engram_buffer_text(metadata), metadata->size, &object, err);
    if (json_object_set_new(object, key, value) != 0 && st == ENGRAM_OK)
        st = engram_fail_nomem(err);
    if (st == ENGRAM_OK) {
        engram_buffer_truncate(metadata, 0);
        engram_json_put(metadata, object);
        st = engram_buffer_status(metadata, err);
    }
    json_decref(object);
    return st;
}

engram_status engram_metadata_expire(engram_buffer *metadata, int64_t time, engram_error *err)
{
    return set_key(metadata, ENGRAM_KEY_EXPIRES, json_integer(time), err);
}

typedef struct {
    int64_t id;
    bool is_successor;
    const char *successor;
    engram_buffer title, metadata, text;
} predecessor;

static engram_status take(const engram_stored_document *document, void *user, engram_error *err)
{
    predecessor *old = user;
    old->id = document->id;
    old->is_successor = strcmp(document->name, old->successor) == 0;
    engram_buffer_puts(&old->title, document->title);
    engram_buffer_puts(&old->metadata, document->metadata);
    return old->title.failed ? engram_fail_nomem(err) : engram_buffer_status(&old->metadata, err);
}

/* Adding the file again would bring the document back. */
static engram_status refuse_file(const engram_origin *origin, void *user, engram_error *err)
{
    (void)user;
    if (*origin->path == '\0' || origin->device == ENGRAM_UNWATCHED) return ENGRAM_OK;
    return engram_fail(err, ENGRAM_ERR_CONFLICT,
                       "what came from %s cannot be superseded: change the file, or forget it",
                       origin->path);
}

static engram_status mark(engram_store *store, predecessor *old, engram_error *err)
{
    engram_status st = engram_store_each_origin(store, old->id, refuse_file, NULL, err);
    if (st == ENGRAM_OK) st = engram_document_text(store, old->id, &old->text, NULL, err);
    if (st == ENGRAM_OK)
        st = set_key(&old->metadata, ENGRAM_KEY_SUPERSEDED_BY, json_string(old->successor), err);
    if (st != ENGRAM_OK) return st;
    engram_source_document marked = {NULL, engram_buffer_text(&old->title), old->metadata.data,
                                     engram_buffer_text(&old->text), old->text.size};
    engram_digest digest = engram_digest_of_document(&marked);
    return engram_store_set_metadata(store, old->id, marked.metadata, &digest, err);
}

engram_status engram_supersede(engram *memory, const char *space, const char *id,
                               const char *successor, engram_error *err)
{
    predecessor old = {.successor = successor};
    engram_status st = engram_look_up(memory, id, space, false, take, &old, err);
    if (st == ENGRAM_OK && !old.is_successor) st = mark(memory->store, &old, err);
    engram_buffer_free(&old.title);
    engram_buffer_free(&old.metadata);
    engram_buffer_free(&old.text);
    return st;
}
