#include "memory/subject.h"

#include "memory/lookup.h"
#include "memory/prompt.h"

#include <stdlib.h>

typedef struct {
    engram_collection *collection;
    int64_t document;
    bool has_text, unread;
    engram_buffer texts; /* of its passages as a model is shown them, each with its NUL */
} subject;

static engram_status note_document(const engram_stored_document *document, void *user,
                                   engram_error *err)
{
    (void)err;
    subject *s = user;
    s->document = document->id;
    s->has_text = document->n_passages > 0;
    return ENGRAM_OK;
}

static engram_status note_print(const engram_stored_print *print, void *user, engram_error *err)
{
    (void)err;
    ((subject *)user)->unread |= print->printer == 0;
    return ENGRAM_OK;
}

/* A namesake in the space that is searched comes before those elsewhere. */
static engram_status find(subject *s, const char *id, const engram_similar_options *options,
                          engram_error *err)
{
    engram *memory = s->collection->memory;
    const char *space = options->from ? options->from : options->space;
    engram_status st = engram_store_begin(memory->store, ENGRAM_TO_READ, err);
    if (st != ENGRAM_OK) return st;
    st = engram_look_up(memory, id, space, false, note_document, s, err);
    if (st == ENGRAM_ERR_NOT_FOUND && space && !options->from)
        st = engram_look_up(memory, id, NULL, false, note_document, s, err);
    engram_print_scope scope = {s->collection->all.kind.name, NULL, s->document};
    if (st == ENGRAM_OK) st = engram_store_each_print(memory->store, &scope, note_print, s, err);
    return engram_store_end(memory->store, st, err);
}

/* By name, so that naming the store's own model does not load it. */
static engram_status another_is_chosen(engram *memory, const engram_engine *searcher,
                                       const engram_printer *target, bool *out, engram_error *err)
{
    bool scouts = searcher == &memory->scout;
    const char *chosen = memory->chosen[scouts ? ENGRAM_CHOICE_SEARCH_MODEL : ENGRAM_CHOICE_MODEL];
    *out = chosen && strcmp(chosen, target->model) != 0;
    if (!*out) return ENGRAM_OK;
    engram_buffer name = {0};
    char *path = NULL;
    engram_buffer_puts(&name, chosen);
    engram_status st = engram_locate_choice(memory, &name, &path, err);
    *out = strcmp(engram_buffer_text(&name), target->model) != 0;
    engram_buffer_free(&name);
    free(path);
    return st;
}

static engram_status note_text(const engram_stored_passage *passage, void *texts, engram_error *err)
{
    engram_buffer shown = {0};
    engram_prompt_passage(passage->title, passage->text, passage->size, &shown);
    engram_buffer_put(texts, engram_buffer_text(&shown), shown.size + 1);
    engram_status st = engram_buffer_status(shown.failed ? &shown : texts, err);
    engram_buffer_free(&shown);
    return st;
}

static engram_status take(subject *s, engram_engine *engine, engram_error *err)
{
    engram_collection *c = s->collection;
    bool bridged = !engram_prints_in(c->all.target, &engine->prints.recipe.space);
    engram_buffer tokens = {0};
    engram_status st =
        engram_store_each_passage(c->memory->store, s->document, note_text, &s->texts, err);
    for (size_t at = 0; st == ENGRAM_OK && at < s->texts.size;) {
        const char *text = engram_buffer_text(&s->texts) + at;
        engram_buffer_truncate(&tokens, 0);
        engram_model_tokenise(engine->model, text, strlen(text), SIZE_MAX, &tokens);
        st = engram_prints_take_for(engine, c->all.target, &tokens, c->crossed, err);
        if (st == ENGRAM_OK)
            st = engram_album_add(&c->album, s->document, c->crossed, bridged, err);
        at += strlen(text) + 1;
        if (st == ENGRAM_OK)
            engram_progress(&c->memory->observer, "taking fingerprints", "bytes", at,
                            s->texts.size);
    }
    engram_buffer_free(&tokens);
    return st;
}

static engram_status collect(subject *s, engram_error *err)
{
    engram_collection *c = s->collection;
    engram_engine *engine = NULL;
    bool another = false;
    engram_status st = engram_find_searcher(c->memory, &engine, err);
    if (st == ENGRAM_OK && s->has_text)
        st = another_is_chosen(c->memory, engine, c->all.target, &another, err);
    if (st == ENGRAM_OK && (another || s->unread)) {
        st = engram_prints_need_recipe(engine, &c->all.kind, err);
        another = !engram_prints_in(c->all.target, &engine->prints.recipe.space);
    }
    if (st != ENGRAM_OK) return st;
    if (another || s->unread) return take(s, engine, err);
    st = engram_collection_prepare(c, NULL, s->document, err);
    return st == ENGRAM_OK ? engram_collection_load(c, NULL, s->document, err) : st;
}

engram_status engram_collect_subject(engram_collection *c, const char *id,
                                     const engram_similar_options *options, engram_error *err)
{
    subject s = {.collection = c};
    engram_status st = find(&s, id, options, err);
    if (st == ENGRAM_OK) st = collect(&s, err);
    if (st == ENGRAM_OK && engram_n_sheets(&c->album) == 0)
        st = engram_fail(err, ENGRAM_ERR_NOT_FOUND, "%s has no fingerprints that can be used", id);
    c->passed_over = s.document;
    engram_buffer_free(&s.texts);
    return st;
}
