#include "memory/reader.h"

#include "base/memo.h"
#include "memory/handle.h"
#include "memory/selftest.h"
#include "memory/study.h"
#include "store/readings.h"

/* The profile or the lens. Each makes the model a reader of its own. */
typedef struct {
    engram_digest key;
    int64_t *reader;
    engram_status (*decode)(engram_engine *engine, const engram_digest *key,
                            const engram_buffer *bytes, engram_error *err);
    engram_buffer fresh; /* its stored form, on the way to a store that lacks it */
} role;

static engram_status decode_profile(engram_engine *engine, const engram_digest *key,
                                    const engram_buffer *bytes, engram_error *err)
{
    return engram_profile_decode(bytes->data, bytes->size, key, &engine->geometry, &engine->profile,
                                 err);
}

static engram_status decode_lens(engram_engine *engine, const engram_digest *key,
                                 const engram_buffer *bytes, engram_error *err)
{
    return engram_lens_decode(bytes->data, bytes->size, key, &engine->geometry, &engine->lens, err);
}

static engram_digest key_for(const engram_engine *engine, const char *purpose)
{
    return engram_digest_chain(&engine->reading, purpose, strlen(purpose));
}

static role profile_role(engram_engine *engine)
{
    return (role){engine->reading, &engine->reader, decode_profile};
}

static role lens_role(engram_engine *engine)
{
    return (role){key_for(engine, "lens"), &engine->lens_reader, decode_lens};
}

static engram_status look_up(engram_engine *engine, role r, bool warn, engram_error *err)
{
    *r.reader = 0;
    if (!engine->has_geometry) return ENGRAM_OK;

    engram_buffer bytes = {0};
    engram_error cause;
    engram_status st =
        engram_store_find_reader(engine->memory->store, &r.key, r.reader, &bytes, err);
    if (st == ENGRAM_OK && *r.reader && r.decode(engine, &r.key, &bytes, &cause) != ENGRAM_OK) {
        if (warn)
            engram_warn(&engine->memory->observer, "%s; the model must read the store again",
                        cause.message);
        *r.reader = 0;
    }
    engram_buffer_free(&bytes);
    return st;
}

engram_status engram_find_reader(engram_engine *engine, engram_error *err)
{
    engram_status st = look_up(engine, profile_role(engine), true, err);
    return st == ENGRAM_OK ? look_up(engine, lens_role(engine), true, err) : st;
}

/* Whether the store has it, or else the user's cache. */
static bool is_known(engram_engine *engine, role *r)
{
    if (*r->reader) return true;
    if (engram_memo_get(&r->key, &r->fresh) &&
        r->decode(engine, &r->key, &r->fresh, NULL) == ENGRAM_OK)
        return true;
    engram_buffer_free(&r->fresh);
    return false;
}

/* Studying makes both, and only what was not known is kept. */
static engram_status obtain(engram_engine *engine, role *profile, role *lens, engram_error *err)
{
    const engram_observer *observer = &engine->memory->observer;
    bool has_profile = is_known(engine, profile), has_lens = is_known(engine, lens);
    if (has_profile && (has_lens || !engram_profile_searches(&engine->profile))) return ENGRAM_OK;

    engram_profile studied;
    engram_status st = engram_study_model(engine, &studied, has_lens ? NULL : &engine->lens, err);
    if (st == ENGRAM_OK && !has_profile) {
        st = engram_profile_encode(&studied, &profile->key, &profile->fresh, err);
        if (st == ENGRAM_OK) engram_memo_put(&profile->key, &profile->fresh, observer);
    }
    if (st == ENGRAM_OK && !has_lens && engram_profile_searches(&studied)) {
        st = engram_lens_encode(&engine->lens, &lens->key, &lens->fresh, err);
        if (st == ENGRAM_OK) engram_memo_put(&lens->key, &lens->fresh, observer);
    }
    return st;
}

static engram_status put(engram_engine *engine, const role *r, engram_error *err)
{
    engram_store *store = engine->memory->store;
    if (r->fresh.size == 0) return ENGRAM_OK;
    engram_status st = engram_store_begin(store, ENGRAM_TO_WRITE, err);
    if (st != ENGRAM_OK) return st;
    st = look_up(engine, *r, false, err); /* another process may have been quicker */
    if (st == ENGRAM_OK && !*r->reader) {
        st = r->decode(engine, &r->key, &r->fresh, err);
        if (st == ENGRAM_OK)
            st = engram_store_put_reader(store, &r->key, &r->fresh, r->reader, err);
    }
    return engram_store_end(store, st, err);
}

engram_status engram_enrol_reader(engram_engine *engine, engram_error *err)
{
    role profile = profile_role(engine), lens = lens_role(engine);
    engram_status st = engram_find_reader(engine, err);
    if (st == ENGRAM_OK) st = obtain(engine, &profile, &lens, err);
    if (st == ENGRAM_OK) st = put(engine, &profile, err);
    if (st == ENGRAM_OK) st = put(engine, &lens, err);
    engram_buffer_free(&profile.fresh);
    engram_buffer_free(&lens.fresh);
    return st;
}

engram_status engram_find_if_splices(engram_engine *engine, bool *out, engram_error *err)
{
    engram_digest key = key_for(engine, "self-test");
    engram_buffer memo = {0};
    engram_status st = ENGRAM_OK;
    if (!engram_memo_get(&key, &memo) ||
        engram_splices_decode(memo.data, memo.size, &key, out, NULL) != ENGRAM_OK) {
        st = engram_test_splicing(engine, out, err);
        if (st == ENGRAM_OK) st = engram_splices_encode(*out, &key, &memo, err);
        if (st == ENGRAM_OK) engram_memo_put(&key, &memo, &engine->memory->observer);
    }
    engram_buffer_free(&memo);
    return st;
}
