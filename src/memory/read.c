/* engram_read(): who is to read the store, and in what order. */
#include "memory/read.h"

#include "memory/mend.h"
#include "memory/peruse.h"
#include "memory/reader.h"
#include "memory/whole.h"

#include <stdlib.h>

static engram_status enrol(engram_engine *engine, engram_error *err)
{
    engram_context *context = NULL;
    engram_status st = engram_need_reading_context(engine, &context, err);
    if (st != ENGRAM_OK) return st;
    if (engine->has_geometry) st = engram_enrol_reader(engine, err);
    return st == ENGRAM_ERR_UNSUPPORTED ? ENGRAM_OK : st; /* and there is no reader */
}

/* A model that is only to answer is fetched now, so that a wrong name is not remembered. */
static engram_status name_answerer(engram *memory, engram_buffer *name, engram_error *err)
{
    char *path = NULL;
    engram_status st = engram_model_name(memory, name, err);
    if (st == ENGRAM_OK && memory->chosen[ENGRAM_CHOICE_MODEL])
        st = engram_locate_choice(memory, name, &path, err);
    free(path);
    return st;
}

static engram_status record(engram *memory, const engram_engine *searcher, const char *answerer,
                            engram_error *err)
{
    engram_buffer before = {0}, apart = {0};
    int64_t reader = 0;
    engram_status st = engram_store_get_reader(memory->store, &reader, err);
    if (st == ENGRAM_OK)
        st = engram_get_stored_choice(memory, ENGRAM_CHOICE_SEARCH_MODEL, &before, err);
    if (st == ENGRAM_OK && before.size == 0)
        st = engram_get_stored_choice(memory, ENGRAM_CHOICE_MODEL, &before, err);
    if (st == ENGRAM_OK) st = engram_get_choice(memory, ENGRAM_CHOICE_SEARCH_MODEL, &apart, err);

    const char *name = searcher->name.data;
    if (st == ENGRAM_OK) st = engram_keep_choice(memory, ENGRAM_CHOICE_MODEL, answerer, err);
    if (st == ENGRAM_OK)
        st = engram_keep_choice(memory, ENGRAM_CHOICE_SEARCH_MODEL, apart.size ? name : "", err);
    if (st == ENGRAM_OK)
        st = engram_store_set_reader(memory->store, searcher->reader, searcher->lens_reader, err);
    if (st == ENGRAM_OK && reader != 0 && reader != searcher->reader)
        engram_warn(&memory->observer, "%s takes over as the store's %s, from %s", name,
                    apart.size ? "search model" : "model", engram_buffer_text(&before));
    engram_buffer_free(&before);
    engram_buffer_free(&apart);
    return st;
}

static engram_status make_them_the_stores(engram *memory, const engram_engine *searcher,
                                          engram_error *err)
{
    engram_buffer answerer = {0};
    bool apart = searcher != &memory->engine;
    engram_status st = apart ? name_answerer(memory, &answerer, err) : ENGRAM_OK;
    if (st == ENGRAM_OK) st = engram_store_begin(memory->store, ENGRAM_TO_WRITE, err);
    if (st == ENGRAM_OK) {
        st = record(memory, searcher, apart ? answerer.data : searcher->name.data, err);
        st = engram_store_end(memory->store, st, err);
    }
    engram_buffer_free(&answerer);
    return st;
}

/* So that the first question does not have to wait for it. */
static engram_status prepare_to_answer(engram_engine *engine, engram_error *err)
{
    bool splices = engine == &engine->memory->engine && engine->reader && engine->profile.splices;
    engram_status st = splices ? engram_need_drift(engine, err) : ENGRAM_OK;
    return st == ENGRAM_ERR_UNSUPPORTED ? ENGRAM_OK : st; /* a question will say so, and reread */
}

/* Reading one space changes nothing that the store has chosen for all of them. */
static engram_status may_take_over(engram *memory, bool *out, engram_error *err)
{
    engram_buffer model = {0};
    *out = !memory->space_to_read;
    if (*out) return ENGRAM_OK;
    engram_status st = engram_get_stored_choice(memory, ENGRAM_CHOICE_MODEL, &model, err);
    bool asks_for_more = memory->chosen[ENGRAM_CHOICE_SEARCH_MODEL] ||
                         memory->chosen[ENGRAM_CHOICE_FINGERPRINT] ||
                         memory->chosen[ENGRAM_CHOICE_CODEC];
    *out = model.size == 0 ||
           (!asks_for_more && strcmp(model.data, engram_buffer_text(&memory->engine.name)) == 0);
    engram_buffer_free(&model);
    return st;
}

static engram_status appoint(engram *memory, engram_engine *searcher, engram_error *err)
{
    bool takes_over = false;
    engram_status st = may_take_over(memory, &takes_over, err);
    if (st != ENGRAM_OK || !takes_over) return st;
    st = make_them_the_stores(memory, searcher, err);
    if (st == ENGRAM_OK) st = engram_keep_codec(memory, err);
    return st == ENGRAM_OK ? engram_prints_enrol(searcher, err) : st;
}

static engram_status read_store(engram *memory, engram_error *err)
{
    engram_engine *searcher = NULL;
    engram_status st = engram_need_store(memory, false, err);
    if (st == ENGRAM_OK) st = engram_embed_store(memory, err); /* the quick part first */
    if (st == ENGRAM_OK) st = engram_find_searcher(memory, &searcher, err);
    if (st == ENGRAM_OK) st = enrol(searcher, err);
    if (st == ENGRAM_OK) st = appoint(memory, searcher, err);
    if (st == ENGRAM_OK) st = prepare_to_answer(searcher, err);
    if (st != ENGRAM_OK) return st;
    if (searcher->reader && engram_profile_searches(&searcher->profile))
        return engram_peruse(searcher, err);
    engram_warn(
        &memory->observer,
        "this model's KV cannot be spliced or searched, so it %s: passages will be found by their "
        "words, and read when asked for",
        searcher->prints.reader ? "reads ahead only for fingerprints"
                                : "has nothing to read ahead");
    return engram_prints_catch_up(searcher, err);
}

engram_status engram_read_space(engram *memory, const char *space, engram_error *err)
{
    memory->space_to_read = space;
    engram_status st = read_store(memory, err);
    memory->space_to_read = NULL;
    return st;
}

engram_status engram_read(engram *memory, engram_tally *tally, engram_error *err)
{
    engram_status st = engram_enter(memory, err);
    if (st == ENGRAM_OK) st = engram_tally_check(tally, err);
    if (st == ENGRAM_OK) st = engram_need_store(memory, false, err);
    if (st == ENGRAM_OK) st = engram_keep_tiers(memory, err);
    if (st == ENGRAM_OK) st = read_store(memory, err);
    if (st == ENGRAM_OK) st = engram_whole_catch_up(memory, err);
    return engram_leave(memory, st, tally);
}
