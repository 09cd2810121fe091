/* From the kind of fingerprint that is chosen to an engine's recipe for it. */
#include "memory/printing.h"

#include "base/memo.h"
#include "memory/prompt.h"
#include "model/pool.h"
#include "store/readings.h"

/* Tokens for each row that a recurrent model is fitted to, since each row costs it a batch. */
enum { STATE_STEP = 4 };

engram_status engram_prints_kind(engram *memory, engram_print_kind *out, engram_error *err)
{
    engram_buffer text = {0};
    engram_status st = engram_get_choice(memory, ENGRAM_CHOICE_FINGERPRINT, &text, err);
    /* A store that says nothing has the default, so this one choice spells out its "none". */
    const char *unsaid =
        memory->chosen[ENGRAM_CHOICE_FINGERPRINT] ? "none" : ENGRAM_DEFAULT_PRINT_KIND;
    const char *name = text.size > 0 ? text.data : unsaid;
    *out = (engram_print_kind){0};
    if (st == ENGRAM_OK && strcmp(name, "none") != 0) st = engram_print_kind_parse(name, out, err);
    engram_buffer_free(&text);
    return st;
}

/* What the engine knows of a model with a geometry has to be asked of any other. */
static engram_status examine(engram_engine *engine, engram_caches *caches, engram_digest *reading,
                             engram_error *err)
{
    engram_context *context = NULL;
    engram_status st =
        engine->has_geometry ? ENGRAM_OK : engram_need_reading_context(engine, &context, err);
    if (st != ENGRAM_OK) return st;
    if (engine->has_geometry) {
        engram_caches_of(&engine->geometry, caches);
        *reading = engine->reading;
        return ENGRAM_OK;
    }
    *reading = engram_name_reading(engine, context);
    return engram_context_caches(context, caches, err);
}

engram_status engram_prints_plan(engram_engine *engine, const engram_print_kind *kind,
                                 engram_error *err)
{
    if (strcmp(engine->prints.recipe.kind.name, kind->name) == 0) return ENGRAM_OK;
    engram_caches caches;
    engram_digest reading;
    engram_prints_free(&engine->prints);
    engram_status st = examine(engine, &caches, &reading, err);
    if (st != ENGRAM_OK) return st;
    return engram_recipe_plan(&engine->prints.recipe, kind, &caches, &reading, err);
}

engram_status engram_prints_find_profile(engram_engine *engine, int64_t *reader, engram_error *err)
{
    engram_recipe *recipe = &engine->prints.recipe;
    engram_buffer bytes = {0};
    engram_status st =
        engram_store_find_reader(engine->memory->store, &recipe->space.name, reader, &bytes, err);
    if (st == ENGRAM_OK && *reader) {
        engram_status outcome = engram_recipe_decode(recipe, bytes.data, bytes.size, NULL);
        if (outcome == ENGRAM_ERR_NOMEM) st = engram_fail_nomem(err);
        if (outcome != ENGRAM_OK) *reader = 0;
    }
    engram_buffer_free(&bytes);
    return st;
}

static engram_status count_tokens(engram_engine *engine, size_t *n, engram_error *err)
{
    engram_buffer tokens = {0};
    engram_status st = ENGRAM_OK;
    const char *text = NULL;
    for (size_t i = 0;
         st == ENGRAM_OK && (text = engram_recipe_text(&engine->prints.recipe.kind, i)); i++)
        st = engram_prompt_tokens(engine->model, "", text, SIZE_MAX, &tokens, err);
    *n = engram_n_tokens(&tokens);
    engram_buffer_free(&tokens);
    return st;
}

static engram_status tap_text(engram_engine *engine, const char *text, engram_buffer *taps,
                              size_t *n_done, engram_error *err)
{
    engram_buffer tokens = {0}, bounds = {0};
    engram_status st = engram_prompt_tokens(engine->model, "", text, SIZE_MAX, &tokens, err);
    size_t n = engram_n_tokens(&tokens),
           step = engine->prints.recipe.tap.recurrent ? STATE_STEP : 1;
    for (size_t i = 0; i < n; i += step) engram_buffer_put(&bounds, &i, sizeof i);
    engram_buffer_put(&bounds, &n, sizeof n);
    if (st == ENGRAM_OK)
        st = engram_prints_pool(engine, &tokens,
                                engine->prints.recipe.kind.fourier ? NULL : &bounds, taps, err);
    *n_done += engram_n_tokens(&tokens);
    engram_buffer_free(&tokens);
    engram_buffer_free(&bounds);
    return st;
}

static engram_status study(engram_engine *engine, engram_buffer *profile, engram_error *err)
{
    const engram_recipe *plan = &engine->prints.recipe;
    engram_buffer taps = {0};
    size_t n_done = 0, n_tokens = 0, width = plan->tap.width;
    engram_status st = count_tokens(engine, &n_tokens, err);
    for (size_t i = 0; st == ENGRAM_OK; i++) {
        const char *text = engram_recipe_text(&plan->kind, i);
        engram_progress(&engine->memory->observer, "preparing fingerprints, once", "tokens", n_done,
                        n_tokens);
        if (!text) break;
        st = tap_text(engine, text, &taps, &n_done, err);
    }
    engram_grid rows = {taps.data, taps.size / sizeof(float) / width, width};
    if (st == ENGRAM_OK) st = engram_recipe_fit(plan, rows, profile, err);
    engram_buffer_free(&taps);
    return st;
}

engram_status engram_prints_make_profile(engram_engine *engine, engram_buffer *profile,
                                         engram_error *err)
{
    engram_recipe *recipe = &engine->prints.recipe;
    if (engram_memo_get(&recipe->space.name, profile) &&
        engram_recipe_decode(recipe, profile->data, profile->size, NULL) == ENGRAM_OK)
        return ENGRAM_OK;
    engram_status st = study(engine, profile, err);
    if (st == ENGRAM_OK) st = engram_recipe_decode(recipe, profile->data, profile->size, err);
    if (st == ENGRAM_OK) engram_memo_put(&recipe->space.name, profile, &engine->memory->observer);
    return st;
}

engram_status engram_prints_need_recipe(engram_engine *engine, const engram_print_kind *kind,
                                        engram_error *err)
{
    engram_status st = engram_prints_plan(engine, kind, err);
    if (st != ENGRAM_OK || engram_recipe_is_whole(&engine->prints.recipe)) return st;
    engram_buffer profile = {0};
    int64_t reader = 0;
    st = engram_prints_find_profile(engine, &reader, err);
    if (st == ENGRAM_OK && !reader) st = engram_prints_make_profile(engine, &profile, err);
    engram_buffer_free(&profile);
    return st;
}
