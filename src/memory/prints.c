/* The fingerprints of passages, as a model reads the store. */
#include "memory/printing.h"

#include "memory/backlog.h"
#include "store/readings.h"

#include <stdio.h>
#include <stdlib.h>

static engram_status put_printer(engram_engine *engine, const engram_buffer *profile,
                                 int64_t *reader, engram_error *err)
{
    engram_store *store = engine->memory->store;
    engram_recipe *recipe = &engine->prints.recipe;
    engram_status st = ENGRAM_OK;
    if (!*reader) st = engram_prints_find_profile(engine, reader, err); /* another may be quicker */
    if (st == ENGRAM_OK && !*reader) {
        st = engram_recipe_decode(recipe, profile->data, profile->size, err);
        if (st == ENGRAM_OK)
            st = engram_store_put_reader(store, &recipe->space.name, profile, reader, err);
    }
    engram_printer p = {.reader = *reader, .space = recipe->space.name, .dim = recipe->space.dim};
    snprintf(p.kind, sizeof p.kind, "%s", recipe->kind.name);
    snprintf(p.model, sizeof p.model, "%s", engram_buffer_text(&engine->name));
    return st == ENGRAM_OK ? engram_store_put_printer(store, &p, NULL, err) : st;
}

/* `profile` is NULL if the engine is to take none. */
static engram_status record(engram_engine *engine, const char *kind, const engram_buffer *profile,
                            int64_t reader, engram_error *err)
{
    engram *memory = engine->memory;
    engram_status st = engram_store_begin(memory->store, ENGRAM_TO_WRITE, err);
    if (st != ENGRAM_OK) return st;
    st = engram_keep_choice(memory, ENGRAM_CHOICE_FINGERPRINT, kind, err);
    if (st == ENGRAM_OK && profile) st = put_printer(engine, profile, &reader, err);
    st = engram_store_end(memory->store, st, err);
    if (st == ENGRAM_OK) engine->prints.reader = reader;
    return st;
}

engram_status engram_prints_enrol(engram_engine *engine, engram_error *err)
{
    engram *memory = engine->memory;
    engram_print_kind kind;
    engine->prints.reader = 0;
    engram_status st = engram_prints_kind(memory, &kind, err);
    if (st != ENGRAM_OK) return st;
    if (*kind.name == '\0') return record(engine, "none", NULL, 0, err);

    st = engram_prints_plan(engine, &kind, err);
    if (st == ENGRAM_ERR_UNSUPPORTED && !memory->chosen[ENGRAM_CHOICE_FINGERPRINT])
        return ENGRAM_OK;
    engram_buffer profile = {0};
    int64_t reader = 0;
    if (st == ENGRAM_OK) st = engram_prints_find_profile(engine, &reader, err);
    if (st == ENGRAM_OK && !reader) st = engram_prints_make_profile(engine, &profile, err);
    if (st == ENGRAM_OK) st = record(engine, kind.name, &profile, reader, err);
    engram_buffer_free(&profile);
    return st;
}

engram_status engram_prints_encode(engram_engine *engine, const engram_state *state,
                                   const engram_digest *passage, engram_buffer *out,
                                   engram_error *err)
{
    const engram_recipe *recipe = &engine->prints.recipe;
    float *mean = calloc(recipe->tap.width + recipe->space.dim, sizeof *mean);
    engram_status st =
        mean && engram_tap_state(&recipe->tap, state, mean) ? ENGRAM_OK : engram_fail_nomem(err);
    if (st == ENGRAM_OK) {
        float *vector = mean + recipe->tap.width;
        engram_recipe_apply(recipe, mean, vector);
        st = engram_vector_encode(&recipe->space, passage, vector, out, err);
    }
    free(mean);
    return st;
}

static engram_status take_lot(const engram_lot *lot, void *user, engram_error *err)
{
    engram_engine *engine = user;
    engram_grid vectors = engram_grid_new(lot->n, engine->prints.recipe.space.dim);
    engram_status st = vectors.numbers ? ENGRAM_OK : engram_fail_nomem(err);
    for (size_t i = 0; st == ENGRAM_OK && i < lot->n; i++)
        st = engram_prints_take(engine, &lot->tokens[i], engram_grid_row(vectors, i), err);
    if (st == ENGRAM_OK)
        st = engram_lot_put_vectors(engine->memory, engine->prints.reader,
                                    &engine->prints.recipe.space, lot, vectors.numbers, err);
    engram_grid_free(&vectors);
    return st;
}

engram_status engram_prints_catch_up(engram_engine *engine, engram_error *err)
{
    engram_backlog backlog = {engine->prints.reader, engine->model, "taking fingerprints", take_lot,
                              engine};
    return backlog.reader ? engram_clear_backlog(engine->memory, &backlog, err) : ENGRAM_OK;
}

void engram_prints_free(engram_prints *prints)
{
    engram_recipe_free(&prints->recipe);
    engram_bridge_free(&prints->bridge);
    *prints = (engram_prints){0};
}
