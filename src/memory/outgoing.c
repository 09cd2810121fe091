#include "memory/outgoing.h"

#include "base/utf8.h"
#include "memory/lookup.h"
#include "memory/note.h"
#include "store/conversations.h"

static engram_status copy(const engram_stored_document *stored, void *user, engram_error *err)
{
    engram_outgoing *out = user;
    out->id = stored->id;
    engram_buffer_puts(&out->name, stored->name);
    engram_buffer_puts(&out->title, stored->title);
    engram_buffer_puts(&out->metadata, stored->metadata);
    bool failed = out->name.failed || out->title.failed || out->metadata.failed;
    return failed ? engram_fail_nomem(err) : ENGRAM_OK;
}

engram_status engram_outgoing_get(engram *memory, const engram_export_options *options,
                                  engram_outgoing *out, engram_error *err)
{
    *out = (engram_outgoing){0};
    engram_status st = engram_store_begin(memory->store, ENGRAM_TO_READ, err);
    if (st != ENGRAM_OK) return st;
    st = engram_look_up(memory, options->document, options->space, false, copy, out, err);
    if (st == ENGRAM_OK) st = engram_document_text(memory->store, out->id, &out->text, NULL, err);
    memory->tally.n_exported = 1;
    return engram_store_end(memory->store, st, err);
}

void engram_outgoing_free(engram_outgoing *document)
{
    engram_buffer_free(&document->name);
    engram_buffer_free(&document->title);
    engram_buffer_free(&document->metadata);
    engram_buffer_free(&document->text);
}

typedef struct {
    engram_store *store;
    engram_stored_document_fn *visit;
    void *user;
    bool has_met_message;
} sieve;

static engram_status sift(const engram_stored_document *document, void *user, engram_error *err)
{
    sieve *s = user;
    bool is_message = false;
    engram_status st = engram_store_is_message(s->store, document->id, &is_message, err);
    s->has_met_message |= is_message;
    return st != ENGRAM_OK || is_message ? st : s->visit(document, s->user, err);
}

engram_status engram_outgoing_each(engram *memory, const char *space,
                                   engram_stored_document_fn *visit, void *user, engram_error *err)
{
    if (space) return engram_store_each_document(memory->store, space, visit, user, err);
    sieve s = {memory->store, visit, user};
    engram_status st = engram_store_each_document(memory->store, NULL, sift, &s, err);
    if (st == ENGRAM_OK && s.has_met_message)
        engram_note(memory, "Conversations are left out: `engram session export` writes one.");
    return st;
}

bool engram_copy_fitting(char *out, size_t size, const char *text)
{
    size_t n = engram_utf8_whole(text, strnlen(text, size - 1));
    memcpy(out, text, n);
    out[n] = '\0';
    engram_utf8_scrub(out, n);
    return text[n] == '\0';
}
