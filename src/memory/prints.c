#include "memory/prints.h"

#include "memory/handle.h"

engram_status engram_prints_enrol(engram_engine *engine, engram_error *err)
{
    if (!engine->memory->chosen[ENGRAM_CHOICE_FINGERPRINT]) return ENGRAM_OK;
    return engram_fail(err, ENGRAM_ERR_UNSUPPORTED, "there are no fingerprints");
}

engram_status engram_prints_encode(engram_engine *engine, const engram_state *state,
                                   const engram_digest *passage, engram_buffer *out,
                                   engram_error *err)
{
    (void)engine, (void)state, (void)passage, (void)out;
    return engram_fail(err, ENGRAM_ERR_UNSUPPORTED, "there are no fingerprints");
}

engram_status engram_prints_catch_up(engram_engine *engine, engram_error *err)
{
    (void)engine, (void)err;
    return ENGRAM_OK;
}

engram_status engram_prints_of_text(engram *memory, const char *text, engram_vector_query *out,
                                    engram_error *err)
{
    (void)memory, (void)text, (void)out;
    return engram_fail(err, ENGRAM_ERR_UNSUPPORTED, "there are no fingerprints");
}

engram_status engram_prints_want(engram_engine *engine, engram_queries *queries, engram_error *err)
{
    (void)engine, (void)queries, (void)err;
    return ENGRAM_OK;
}

engram_status engram_prints_of_queries(engram_engine *engine, const engram_queries *queries,
                                       engram_vector_query *out, engram_error *err)
{
    (void)engine, (void)queries, (void)out, (void)err;
    return ENGRAM_OK;
}

void engram_prints_free(engram_prints *prints)
{
    *prints = (engram_prints){0};
}
