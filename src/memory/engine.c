#include "memory/engine.h"

#include "base/clock.h"
#include "base/number.h"
#include "memory/handle.h"
#include "memory/prompt.h"
#include "model/fetch/locate.h"

#include <stdlib.h>

engram_status engram_model_name(engram *memory, engram_buffer *name, engram_error *err)
{
    engram_status st = engram_get_choice(memory, ENGRAM_CHOICE_MODEL, name, err);
    if (name->size == 0) engram_buffer_puts(name, ENGRAM_DEFAULT_MODEL);
    return st == ENGRAM_OK ? engram_buffer_status(name, err) : st;
}

engram_status engram_find_searcher(engram *memory, engram_engine **out, engram_error *err)
{
    engram_buffer answers = {0}, searches = {0};
    engram_status st = engram_model_name(memory, &answers, err);
    if (st == ENGRAM_OK) st = engram_get_choice(memory, ENGRAM_CHOICE_SEARCH_MODEL, &searches, err);
    bool apart = st == ENGRAM_OK && searches.size > 0 && strcmp(searches.data, answers.data) != 0;
    *out = apart ? &memory->scout : &memory->engine;
    engram_buffer_free(&answers);
    engram_buffer_free(&searches);
    return st;
}

static engram_status load(engram_engine *engine, engram_error *err)
{
    engram *memory = engine->memory;
    char *path = NULL;
    engram_status st = engram_buffer_status(&engine->name, err); /* a guest comes with its name */
    if (engine == &memory->scout)
        st = engram_get_choice(memory, ENGRAM_CHOICE_SEARCH_MODEL, &engine->name, err);
    if (engine == &memory->engine) st = engram_model_name(memory, &engine->name, err);
    if (st == ENGRAM_OK) st = engram_locate_choice(memory, &engine->name, &path, err);
    if (st == ENGRAM_OK)
        st = engram_model_load(path, &memory->settings, &memory->observer, &engine->model, err);
    free(path);
    if (st != ENGRAM_OK) return st;

    engine->max_tokens = engram_model_max_tokens(engine->model);
    if (memory->n_context > engine->max_tokens)
        engram_warn(&memory->observer,
                    "the model's context ends at %zu tokens, so Engram's does too",
                    engine->max_tokens);
    else if (memory->n_context > 0)
        engine->max_tokens = memory->n_context;
    return engram_prompt_frame(engine->model, false, "", &engine->opening, NULL, err);
}

engram_status engram_need_model(engram_engine *engine, engram_error *err)
{
    if (engine->model) return ENGRAM_OK;
    double start = engram_now_ms();
    engram_status st = load(engine, err);
    if (st != ENGRAM_OK) engram_engine_free(engine);
    engine->memory->load_ms += engram_now_ms() - start;
    return st;
}

engram_digest engram_name_reading(const engram_engine *engine, const engram_context *context)
{
    engram_digest opening = engram_digest_of(engine->opening.data, engine->opening.size);
    engram_digest maker = engram_context_maker(context);
    return engram_digest_chain(&opening, maker.bytes, sizeof maker.bytes);
}

static void adopt_geometry(engram_engine *engine, const engram_context *context)
{
    const engram_geometry *geometry = engram_context_geometry(context);
    if (!geometry || engine->has_geometry) return;
    engine->has_geometry = true;
    engine->geometry = *geometry;
    engine->maker = engram_context_maker(context);
    engine->reading = engram_name_reading(engine, context);
}

static engram_status create(engram_engine *engine, engram_purpose purpose, size_t n_cells,
                            engram_context **out, engram_error *err)
{
    const engram *memory = engine->memory;
    engram_status st = engram_context_create(engine->model, purpose, n_cells, memory->n_threads,
                                             &memory->observer, out, err);
    if (st != ENGRAM_OK || engine->has_geometry) return st;
    if (!engram_context_is_stretched(*out)) {
        adopt_geometry(engine, *out);
        return ENGRAM_OK;
    }
    /* Passages are read in small contexts, so it is their RoPE that counts. */
    engram_context *small = NULL;
    st = engram_context_create(engine->model, purpose, 1, 1, &memory->observer, &small, err);
    if (st == ENGRAM_OK) adopt_geometry(engine, small);
    engram_context_free(small);
    return st;
}

/* A larger one will do, unless its size changes what the model computes. */
static bool will_do(const engram_context *context, size_t n_cells)
{
    if (!context || engram_context_n_cells(context) < n_cells) return false;
    return !engram_context_is_stretched(context) ||
           engram_context_n_cells(context) == engram_pad(n_cells, ENGRAM_CELL_PADDING);
}

engram_status engram_need_context(engram_engine *engine, engram_purpose purpose, size_t n_cells,
                                  engram_context **out, engram_error *err)
{
    engram_context **context = &engine->contexts[purpose];
    engram_status st = engram_need_model(engine, err);
    if (st == ENGRAM_OK && !will_do(*context, n_cells)) {
        double start = engram_now_ms();
        engram_drop_context(engine, purpose);
        st = create(engine, purpose, n_cells, context, err);
        engine->memory->load_ms += engram_now_ms() - start;
    }
    *out = *context;
    return st;
}

engram_status engram_need_reading_context(engram_engine *engine, engram_context **out,
                                          engram_error *err)
{
    engram_status st = engram_need_model(engine, err); /* for the length of its opening */
    if (st != ENGRAM_OK) return st;
    return engram_need_context(engine, ENGRAM_FOR_READING,
                               engram_n_tokens(&engine->opening) + ENGRAM_MAX_BATCH, out, err);
}

engram_status engram_need_kv_context(engram_engine *engine, engram_purpose purpose, size_t n_cells,
                                     engram_context **out, engram_error *err)
{
    engram_status st = engram_need_context(engine, purpose, n_cells, out, err);
    if (st != ENGRAM_OK) return st;
    if (!engram_context_geometry(*out))
        return engram_fail(err, ENGRAM_ERR_UNSUPPORTED, "this model's KV cannot be spliced");
    engram_digest maker = engram_context_maker(*out);
    if (!engram_digest_equal(&maker, &engine->maker))
        return engram_fail(err, ENGRAM_ERR_UNSUPPORTED,
                           "this model's KV is different in a context of %zu tokens", n_cells);
    return ENGRAM_OK;
}

void engram_drop_context(engram_engine *engine, engram_purpose purpose)
{
    engram_context_free(engine->contexts[purpose]);
    engine->contexts[purpose] = NULL;
}

void engram_engine_free(engram_engine *engine)
{
    for (engram_purpose purpose = 0; purpose < ENGRAM_N_PURPOSES; purpose++)
        engram_drop_context(engine, purpose);
    engram_held_list_free(&engine->opening_kv);
    engram_drift_free(&engine->drift);
    engram_prints_free(&engine->prints);
    engram_coding_free(&engine->coding);
    engram_model_free(engine->model);
    engram_buffer_free(&engine->name);
    engram_buffer_free(&engine->opening);
    engram *owner = engine->memory;
    memset(engine, 0, sizeof *engine);
    engine->memory = owner;
}
