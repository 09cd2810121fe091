#include "memory/coding.h"

void engram_coding_free(engram_coding *coding)
{
    *coding = (engram_coding){0};
}

engram_status engram_coding_fetch(engram_engine *engine, engram_held *held, engram_error *err)
{
    return engram_held_fetch(engine, &engram_codec_int8, held, err);
}

engram_status engram_coding_make(engram_engine *engine, const engram_state *state,
                                 engram_held *held, engram_error *err)
{
    return engram_held_make(engine, &engram_codec_int8, state, held, err);
}
