#include "memory/reader.h"

#include "base/memo.h"
#include "memory/handle.h"
#include "memory/study.h"
#include "store/readings.h"

static engram_status decode(engram_engine *engine, const engram_buffer *bytes, engram_error *err)
{
    return engram_profile_decode(bytes->data, bytes->size, &engine->reading, &engine->geometry,
                                 &engine->profile, err);
}

static engram_status look_up(engram_engine *engine, bool warn, engram_error *err)
{
    engine->reader = 0;
    if (!engine->has_geometry) return ENGRAM_OK;

    engram_buffer bytes = {0};
    engram_error cause;
    engram_status st = engram_store_find_reader(engine->memory->store, &engine->reading,
                                                &engine->reader, &bytes, err);
    if (st == ENGRAM_OK && engine->reader && decode(engine, &bytes, &cause) != ENGRAM_OK) {
        if (warn)
            engram_warn(&engine->memory->observer, "%s; the model must read the store again",
                        cause.message);
        engine->reader = 0;
    }
    engram_buffer_free(&bytes);
    return st;
}

engram_status engram_find_reader(engram_engine *engine, engram_error *err)
{
    return look_up(engine, true, err);
}

static engram_status obtain_profile(engram_engine *engine, engram_buffer *bytes, engram_error *err)
{
    if (engram_memo_get(&engine->reading, bytes) && decode(engine, bytes, NULL) == ENGRAM_OK)
        return ENGRAM_OK;
    engram_profile profile;
    engram_status st = engram_study_model(engine, &profile, err);
    if (st == ENGRAM_OK) st = engram_profile_encode(&profile, &engine->reading, bytes, err);
    if (st == ENGRAM_OK) engram_memo_put(&engine->reading, bytes, &engine->memory->observer);
    return st;
}

engram_status engram_enrol_reader(engram_engine *engine, engram_error *err)
{
    engram_status st = engram_find_reader(engine, err);
    if (st != ENGRAM_OK || engine->reader) return st;

    engram_buffer bytes = {0};
    st = obtain_profile(engine, &bytes, err);
    if (st == ENGRAM_OK) st = engram_store_begin(engine->memory->store, ENGRAM_TO_WRITE, err);
    if (st == ENGRAM_OK) {
        st = look_up(engine, false, err); /* another process may have been quicker */
        if (st == ENGRAM_OK && !engine->reader) {
            st = decode(engine, &bytes, err);
            if (st == ENGRAM_OK)
                st = engram_store_put_reader(engine->memory->store, &engine->reading, &bytes,
                                             &engine->reader, err);
        }
        st = engram_store_end(engine->memory->store, st, err);
    }
    engram_buffer_free(&bytes);
    return st;
}
