#include "memory/engine.h"

#include "base/clock.h"
#include "memory/handle.h"
#include "memory/prompt.h"
#include "model/fetch/locate.h"

#include <stdlib.h>

engram_status engram_model_name(engram *memory, engram_buffer *name, engram_error *err)
{
    engram_status st = ENGRAM_OK;
    if (memory->chosen_model) {
        engram_buffer_puts(name, memory->chosen_model);
    } else {
        st = engram_need_store(memory, false, err);
        if (st == ENGRAM_OK) st = engram_store_get_model(memory->store, name, NULL, err);
        if (st == ENGRAM_ERR_NOT_FOUND) st = ENGRAM_OK;
        if (name->size == 0) engram_buffer_puts(name, ENGRAM_DEFAULT_MODEL);
    }
    return st == ENGRAM_OK ? engram_buffer_status(name, err) : st;
}

static engram_status load(engram *memory, engram_error *err)
{
    engram_engine *engine = &memory->engine;
    char *path = NULL;
    engram_status st = engram_model_name(memory, &engine->name, err);
    if (st == ENGRAM_OK) st = engram_model_locate(engine->name.data, &memory->observer, &path, err);
    if (st == ENGRAM_OK) st = engram_model_load(path, &memory->observer, &engine->model, err);
    if (st == ENGRAM_OK && engram_model_is_file(engine->name.data)) {
        engram_buffer_truncate(&engine->name, 0);
        engram_buffer_puts(&engine->name, path);
        st = engram_buffer_status(&engine->name, err);
    }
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

engram_status engram_need_model(engram *memory, engram_error *err)
{
    if (memory->engine.model) return ENGRAM_OK;
    double start = engram_now_ms();
    engram_status st = load(memory, err);
    if (st != ENGRAM_OK) engram_engine_free(&memory->engine);
    memory->load_ms += engram_now_ms() - start;
    return st;
}

static void adopt_geometry(engram_engine *engine, const engram_context *context)
{
    const engram_geometry *geometry = engram_context_geometry(context);
    if (!geometry || engine->has_geometry) return;
    engine->has_geometry = true;
    engine->geometry = *geometry;
    engine->maker = engram_context_maker(context);
    engram_digest opening = engram_digest_of(engine->opening.data, engine->opening.size);
    engine->reading =
        engram_digest_chain(&opening, engine->maker.bytes, sizeof engine->maker.bytes);
}

engram_status engram_need_context(engram *memory, engram_purpose purpose, size_t n_cells,
                                  engram_context **out, engram_error *err)
{
    engram_engine *engine = &memory->engine;
    engram_context **context = &engine->contexts[purpose];
    engram_status st = engram_need_model(memory, err);
    if (st == ENGRAM_OK && (!*context || engram_context_n_cells(*context) < n_cells)) {
        double start = engram_now_ms();
        engram_drop_context(engine, purpose);
        st = engram_context_create(engine->model, purpose, n_cells, memory->n_threads,
                                   &memory->observer, context, err);
        if (st == ENGRAM_OK) adopt_geometry(engine, *context);
        memory->load_ms += engram_now_ms() - start;
    }
    *out = *context;
    return st;
}

engram_status engram_need_kv_context(engram *memory, engram_purpose purpose, size_t n_cells,
                                     engram_context **out, engram_error *err)
{
    engram_status st = engram_need_context(memory, purpose, n_cells, out, err);
    if (st != ENGRAM_OK) return st;
    if (!engram_context_geometry(*out))
        return engram_fail(err, ENGRAM_ERR_UNSUPPORTED,
                           "this model's KV cannot be stored, as it is not plain full attention");
    engram_digest maker = engram_context_maker(*out);
    if (!engram_digest_equal(&maker, &memory->engine.maker))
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
    engram_drop_context(engine, ENGRAM_FOR_READING);
    engram_drop_context(engine, ENGRAM_FOR_ANSWERING);
    engram_held_list_free(&engine->opening_kv);
    engram_model_free(engine->model);
    engram_buffer_free(&engine->name);
    engram_buffer_free(&engine->opening);
    memset(engine, 0, sizeof *engine);
}
