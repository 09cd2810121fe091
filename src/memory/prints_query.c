/* The fingerprint of a query. */
#include "memory/printing.h"

#include "base/number.h"

#include <stdlib.h>

enum { MAX_TOKENS = 1024 }; /* several times the longest passage that it could match */

static engram_status start_query(const engram *memory, int64_t reader, engram_vector_space space,
                                 engram_vector_query *out, engram_error *err)
{
    out->source = (engram_gallery_source){
        .reader = reader, .space = space, .centred = true, .n_threads = memory->n_threads};
    out->vector = calloc(space.dim, sizeof *out->vector);
    return out->vector ? ENGRAM_OK : engram_fail_nomem(err);
}

/* A model that has read here needs no bridge. */
static const engram_printer *choose_printer(const engram_printers *all,
                                            const engram_vector_space *space)
{
    const engram_printer *printers = all->printers.data;
    for (size_t i = 0; i < engram_n_printers(&all->printers); i++)
        if (printers[i].reader && engram_prints_in(&printers[i], space)) return &printers[i];
    return all->target;
}

static engram_status tokenise(engram_engine *engine, const char *text, engram_buffer *tokens,
                              engram_error *err)
{
    size_t limit = engram_min(MAX_TOKENS, engram_model_max_tokens(engine->model) / 2);
    engram_model_tokenise(engine->model, text, strlen(text), limit, tokens);
    if (engram_n_tokens(tokens) > limit) {
        engram_warn(&engine->memory->observer,
                    "the fingerprint is of the query's first %zu tokens; `engram similar` compares "
                    "whole documents",
                    limit);
        engram_buffer_truncate(tokens, limit * sizeof(engram_token));
    }
    return engram_buffer_status(tokens, err);
}

engram_status engram_prints_of_text(engram *memory, const char *text, engram_vector_query *out,
                                    engram_error *err)
{
    engram_printers all;
    engram_engine *engine = NULL;
    engram_buffer tokens = {0};
    engram_status st = engram_find_printers(memory, false, &all, err);
    if (st == ENGRAM_OK) st = engram_find_searcher(memory, &engine, err);
    if (st == ENGRAM_OK) st = engram_prints_need_recipe(engine, &all.kind, err);
    if (st == ENGRAM_OK) st = tokenise(engine, text, &tokens, err);
    if (st == ENGRAM_OK) {
        const engram_printer *printer = choose_printer(&all, &engine->prints.recipe.space);
        st = start_query(memory, printer->reader, engram_printer_space(printer), out, err);
        if (st == ENGRAM_OK)
            st = engram_prints_take_for(engine, printer, &tokens, out->vector, err);
    }
    engram_buffer_free(&tokens);
    engram_buffer_free(&all.printers);
    return st;
}

/* Sets the engine's reader, to 0 unless values can give a fingerprint that the store has. */
static engram_status find_whitened(engram_engine *engine, engram_error *err)
{
    engram_print_kind kind;
    engram_status st = engram_prints_kind(engine->memory, &kind, err);
    if (st != ENGRAM_OK || *kind.name == '\0' || kind.fourier || !engine->has_geometry) {
        engine->prints.reader = 0;
        return st;
    }
    st = engram_prints_plan(engine, &kind, err);
    if (st != ENGRAM_OK || engine->prints.reader) return st;
    return engram_prints_find_profile(engine, &engine->prints.reader, err);
}

engram_status engram_prints_want(engram_engine *engine, engram_queries *queries, engram_error *err)
{
    const engram_geometry *geometry = &engine->geometry;
    const engram_tap *tap = &engine->prints.recipe.tap;
    engram_status st = find_whitened(engine, err);
    for (size_t i = 0; st == ENGRAM_OK && engine->prints.reader && i < geometry->n_layers; i++)
        if (tap->widths[geometry->layers[i].depth] > 0 &&
            !engram_queries_want_values(queries, geometry, i))
            st = engram_fail_nomem(err);
    return st;
}

static bool has_values(const engram_queries *queries, const engram_geometry *geometry,
                       const engram_tap *tap)
{
    for (size_t i = 0; i < geometry->n_layers; i++)
        if (tap->widths[geometry->layers[i].depth] > 0 && !queries->values[i]) return false;
    return tap->side == ENGRAM_VALUES;
}

engram_status engram_prints_of_queries(engram_engine *engine, const engram_queries *queries,
                                       engram_vector_query *out, engram_error *err)
{
    const engram_recipe *recipe = &engine->prints.recipe;
    if (!engine->prints.reader || !has_values(queries, &engine->geometry, &recipe->tap))
        return ENGRAM_OK;
    float *mean = calloc(recipe->tap.width, sizeof *mean);
    engram_status st =
        mean ? start_query(engine->memory, engine->prints.reader, recipe->space, out, err)
             : engram_fail_nomem(err);
    if (st == ENGRAM_OK) {
        engram_tap_queries(&recipe->tap, &engine->geometry, queries, mean);
        engram_recipe_apply(recipe, mean, out->vector);
    }
    free(mean);
    return st;
}
