/* The part of hosting.h that concerns the handle and its models. */
#include "memory/hosting.h"

#include "memory/handle.h"
#include "model/fetch/locate.h"
#include "store/search.h"

#include <stdlib.h>

void engram_host(engram *memory, const engram_fence *fence)
{
    memory->fence = fence;
}

void engram_forgo_models(engram *memory)
{
    memory->forgoes_models = true;
}

void engram_uncancel(engram *memory)
{
    memory->observer.cancelled = false;
}

const char *engram_store_name(const engram *memory)
{
    return memory->folder;
}

typedef struct {
    engram_buffer answerer, searcher, embedder; /* only the last can be empty */
} choices;

static engram_status get_choices(engram *memory, choices *c, engram_error *err)
{
    engram_status st = engram_model_name(memory, &c->answerer, err);
    if (st == ENGRAM_OK)
        st = engram_get_choice(memory, ENGRAM_CHOICE_SEARCH_MODEL, &c->searcher, err);
    if (st == ENGRAM_OK && c->searcher.size == 0) st = engram_model_name(memory, &c->searcher, err);
    return st == ENGRAM_OK ? engram_get_choice(memory, ENGRAM_CHOICE_EMBEDDER, &c->embedder, err)
                           : st;
}

static void free_choices(choices *c)
{
    engram_buffer_free(&c->answerer);
    engram_buffer_free(&c->searcher);
    engram_buffer_free(&c->embedder);
}

engram_status engram_open_beside(engram *memory, const char *store, engram **out, engram_error *err)
{
    engram_options options = {.size = sizeof options,
                              .store = store ? store : "",
                              .on_event = memory->observer.on_event,
                              .user = memory->observer.user};
    engram_status st = engram_open(&options, out, err);
    if (st == ENGRAM_OK) (*out)->observer.outer = &memory->observer;
    return st;
}

bool engram_only_files_failed(const engram *memory)
{
    return memory->only_files_failed;
}

bool engram_store_is_damaged(const engram *memory)
{
    return memory->store ? engram_store_has_met_damage(memory->store)
                         : memory->store_would_not_open;
}

engram_status engram_search_needs_model(engram *memory, bool *out, engram_error *err)
{
    engram_buffer embedder = {0};
    *out = false;
    engram_status st = engram_need_store(memory, false, err);
    if (st == ENGRAM_OK) st = engram_store_has_keys(memory->store, out, err);
    if (st == ENGRAM_OK && !*out)
        st = engram_get_choice(memory, ENGRAM_CHOICE_EMBEDDER, &embedder, err);
    *out |= embedder.size > 0;
    engram_buffer_free(&embedder);
    return st == ENGRAM_ERR_NOT_FOUND ? ENGRAM_OK : st;
}

engram_status engram_models_are_here(engram *memory, bool *out, engram_error *err)
{
    choices c = {0};
    engram_status st = get_choices(memory, &c, err);
    *out = st == ENGRAM_OK && engram_model_is_here(c.searcher.data) &&
           (c.embedder.size == 0 || engram_model_is_here(c.embedder.data));
    free_choices(&c);
    return st;
}

engram_status engram_fetch_models(engram *memory, engram_error *err)
{
    choices c = {0};
    engram_status st = get_choices(memory, &c, err);
    if (st == ENGRAM_OK) st = engram_pull(memory, c.searcher.data, NULL, err);
    if (st == ENGRAM_OK && c.embedder.size > 0)
        st = engram_pull(memory, c.embedder.data, NULL, err);
    free_choices(&c);
    return st;
}

bool engram_holds_model(const engram *memory)
{
    return memory->engine.model || memory->scout.model || memory->embedding.model;
}

void engram_release_models(engram *memory)
{
    engram_shelf_free(&memory->shelf);
    engram_gallery_free(&memory->fingerprints);
    engram_gallery_free(&memory->embeddings);
    engram_engine_free(&memory->engine);
    engram_engine_free(&memory->scout);
    engram_embedding_free(&memory->embedding);
}

/* An option holds for as long as its handle does. */
static bool is_stale(const engram *memory, engram_choice choice, const engram_buffer *loaded,
                     const engram_buffer *chosen)
{
    return !memory->chosen[choice] && loaded->size > 0 &&
           strcmp(loaded->data, engram_buffer_text(chosen)) != 0;
}

engram_status engram_release_stale_models(engram *memory, engram_error *err)
{
    if (!engram_holds_model(memory)) return ENGRAM_OK;
    choices c = {0};
    engram_status st = get_choices(memory, &c, err);
    if (st == ENGRAM_OK &&
        (is_stale(memory, ENGRAM_CHOICE_MODEL, &memory->engine.name, &c.answerer) ||
         is_stale(memory, ENGRAM_CHOICE_SEARCH_MODEL, &memory->scout.name, &c.searcher) ||
         is_stale(memory, ENGRAM_CHOICE_EMBEDDER, &memory->embedding.name, &c.embedder)))
        engram_release_models(memory);
    free_choices(&c);
    return st;
}
