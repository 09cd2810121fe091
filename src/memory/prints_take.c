/* Running a model just far enough for a fingerprint. */
#include "memory/printing.h"

#include "base/number.h"
#include "memory/opening.h"
#include "model/pool.h"

engram_status engram_prints_pool(engram_engine *engine, const engram_buffer *tokens,
                                 const engram_buffer *bounds, engram_buffer *means,
                                 engram_error *err)
{
    if (tokens->failed || (bounds && bounds->failed)) return engram_fail_nomem(err);
    const engram_tap *tap = &engine->prints.recipe.tap;
    const size_t whole[] = {0, engram_n_tokens(tokens)};
    engram_spans spans = {whole, 1};
    if (bounds) spans = (engram_spans){bounds->data, bounds->size / sizeof(size_t) - 1};

    engram_context *context = NULL;
    float *room = engram_buffer_extend(means, spans.n * tap->width * sizeof *room);
    engram_status st =
        room ? engram_open_context(engine, ENGRAM_FOR_READING,
                                   engram_max(whole[1], ENGRAM_MAX_BATCH), &context, err)
             : engram_fail_nomem(err);
    if (st != ENGRAM_OK) return st;
    return engram_context_pool(context, engram_run_of(tokens), spans, tap, room, err);
}

engram_status engram_prints_take(engram_engine *engine, const engram_buffer *tokens, float *out,
                                 engram_error *err)
{
    engram_buffer mean = {0};
    engram_status st = engram_prints_pool(engine, tokens, NULL, &mean, err);
    if (st == ENGRAM_OK) engram_recipe_apply(&engine->prints.recipe, mean.data, out);
    engram_buffer_free(&mean);
    return st;
}
