#include "memory/opening.h"

#include "base/clock.h"
#include "memory/handle.h"
#include "memory/prefix.h"

static engram_status compute(engram_engine *engine, engram_held *held, engram_error *err)
{
    engram_run opening = engram_run_of(&engine->opening);
    engram_context *context = NULL;
    engram_status st =
        engram_need_kv_context(engine, ENGRAM_FOR_READING, opening.n_tokens, &context, err);
    if (st != ENGRAM_OK) return st;

    double start = engram_now_ms();
    engram_state state = {0};
    engram_context_clear(context, 0);
    st = engram_context_extend(context, opening, false, err);
    if (st == ENGRAM_OK) st = engram_context_save(context, 0, &state, err);
    held->entry.cost_ms = engram_now_ms() - start;
    if (st == ENGRAM_OK) st = engram_held_make(engine, &engram_codec_exact, &state, held, err);
    if (st == ENGRAM_OK) engram_held_keep(engine, held, 1);
    engram_state_free(&state);
    engram_drop_context(engine, ENGRAM_FOR_READING); /* a question has no more use for it */
    return st;
}

engram_status engram_need_opening(engram_engine *engine, engram_error *err)
{
    if (engine->opening_kv.n > 0) return ENGRAM_OK;
    engram_status st = engram_held_list_init(&engine->opening_kv, 1, err);
    if (st != ENGRAM_OK) return st;

    engram_held *held = engine->opening_kv.items;
    held->entry = (engram_kv_entry){
        .key = engram_digest_chain(&engine->maker, engine->opening.data, engine->opening.size),
        .maker = engine->maker,
        .time = engram_epoch_us(),
    };
    st = engram_held_fetch(engine, &engram_codec_exact, held, err);
    if (st == ENGRAM_OK && held->piece.n_tokens == 0) st = compute(engine, held, err);
    if (st != ENGRAM_OK) engram_held_list_free(&engine->opening_kv);
    return st;
}

/* For a model that no state can describe, the opening is a prefix, or failing that is read again.
 */
static engram_status resume(engram_engine *engine, engram_context *context, engram_error *err)
{
    engram_run opening = engram_run_of(&engine->opening);
    engram_prefix prefix;
    engram_status st = engram_prefix_obtain(engine, context, opening, 0, &prefix, err);
    if (st == ENGRAM_OK) st = engram_prefix_restore(engine, &prefix, prefix.n_chunks, context, err);
    engram_prefix_free(&prefix);
    if (st != ENGRAM_ERR_UNSUPPORTED) return st;
    engram_context_clear(context, 0);
    return engram_context_extend(context, opening, false, err);
}

engram_status engram_open_context(engram_engine *engine, engram_purpose purpose, size_t n_more,
                                  engram_context **out, engram_error *err)
{
    size_t n_cells = engram_n_tokens(&engine->opening) + n_more;
    engram_status st = ENGRAM_OK;
    if (!engine->has_geometry || engine->geometry.recurrent) {
        st = engram_need_context(engine, purpose, n_cells, out, err);
        if (st != ENGRAM_OK) return st;
        if (!engine->has_geometry || engine->geometry.recurrent) return resume(engine, *out, err);
    }
    st = engram_need_opening(engine, err);
    if (st == ENGRAM_OK) st = engram_need_kv_context(engine, purpose, n_cells, out, err);
    return st == ENGRAM_OK ? engram_held_restore(engine, *out, &engine->opening_kv, NULL, err) : st;
}
