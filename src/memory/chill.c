#include "memory/chill.h"

#include "memory/coding_fit.h"
#include "memory/handle.h"

void engram_chilled_free(engram_chilled *chilled)
{
    engram_file_unmap(&chilled->warm);
    engram_buffer_free(&chilled->recoded);
}

static engram_status is_maker(engram_engine *engine, const engram_digest *maker, bool *out,
                              engram_error *err)
{
    engram_context *context = NULL;
    engram_status st =
        engine->has_geometry ? ENGRAM_OK : engram_need_reading_context(engine, &context, err);
    *out = st == ENGRAM_OK && engine->has_geometry && engram_digest_equal(&engine->reading, maker);
    return st;
}

/* Leaves *out NULL if neither of the handle's models made the block. */
static engram_status find_maker(engram_chiller *c, const engram_digest *maker, engram_engine **out,
                                engram_error *err)
{
    engram_engine *engines[] = {NULL, &c->memory->engine, NULL}; /* the smaller model first */
    engram_error cause;
    bool found = false;
    engram_status st = engram_find_searcher(c->memory, &engines[0], err);
    if (st != ENGRAM_OK || c->lacks_model) return st;
    for (size_t i = 0; st == ENGRAM_OK && !found && engines[i]; i++) {
        st = is_maker(engines[i], maker, &found, &cause);
        if (found) *out = engines[i];
    }
    if (st == ENGRAM_ERR_CANCELLED) return engram_fail(err, st, "%s", cause.message);
    c->lacks_model = st != ENGRAM_OK;
    if (c->lacks_model)
        engram_warn(&c->memory->observer, "%s; KV goes cold without being recoded", cause.message);
    return ENGRAM_OK;
}

/* From the KV, where `gc --codec` would read the text again: that takes twenty times as long, and
 * the usual codecs lose far less than this one will. */
static engram_status recode(engram_engine *engine, const engram_digest *key, engram_chilled *out,
                            engram_error *err)
{
    const engram_codebook *book = NULL;
    engram_status st = engram_coding_named(engine, "cold", &book, err);
    if (st != ENGRAM_OK || engram_is_ruinous(&book->losses)) return st;

    engram_piece piece;
    engram_state state = {0};
    st = engram_coding_open(engine, key, out->warm.bytes, out->warm.size, &piece, err);
    if (st == ENGRAM_OK) st = engram_piece_decode(&piece, &engine->geometry, &state, err);
    if (st == ENGRAM_OK) st = engram_piece_encode(&book->codec, &state, key, &out->recoded, err);
    engram_state_free(&state);
    if (st != ENGRAM_OK || out->recoded.size > out->size - out->size / 5) return st;
    out->bytes = out->recoded.data;
    out->size = out->recoded.size;
    out->engine = engine;
    out->codec = &book->codec;
    return ENGRAM_OK;
}

static engram_status chill(engram_chiller *c, const engram_warm_block *block, engram_chilled *out,
                           engram_error *err)
{
    engram_status st =
        engram_store_get_kv(c->memory->store, &block->key, &out->warm, &(double){0}, err);
    if (st != ENGRAM_OK) return st;
    out->bytes = out->warm.bytes;
    out->size = out->warm.size;

    const engram_codec *codec = engram_piece_peek(out->bytes, out->size, &(engram_digest){0});
    st = engram_piece_check(out->bytes, out->size, &block->key, err);
    if (st != ENGRAM_OK || codec == engram_codec_of(ENGRAM_CODEC_COLD)) return st;

    engram_engine *engine = NULL;
    st = find_maker(c, &block->maker, &engine, err);
    return st == ENGRAM_OK && engine ? recode(engine, &block->key, out, err) : st;
}

engram_status engram_chill(engram_chiller *chiller, const engram_warm_block *block,
                           engram_chilled *out, engram_error *err)
{
    engram_error cause;
    engram_status st = chill(chiller, block, out, &cause);
    if (st != ENGRAM_OK) out->bytes = NULL;
    if (st == ENGRAM_ERR_CORRUPT)
        engram_warn(&chiller->memory->observer, "%s; it is dropped", cause.message);
    else if (st != ENGRAM_OK && st != ENGRAM_ERR_NOT_FOUND)
        return engram_fail(err, st, "%s", cause.message);
    return ENGRAM_OK;
}
