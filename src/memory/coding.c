#include "memory/coding.h"

#include "base/memo.h"
#include "memory/coding_fit.h"
#include "memory/handle.h"
#include "store/codebooks.h"

typedef struct {
    engram_codebook *book;
} entry;

void engram_coding_free(engram_coding *coding)
{
    entry *entries = coding->books.data;
    for (size_t i = 0; i < coding->books.size / sizeof *entries; i++)
        engram_codebook_free(entries[i].book);
    engram_buffer_free(&coding->books);
    *coding = (engram_coding){0};
}

static const engram_codebook *find(const engram_coding *coding, const engram_digest *id)
{
    const entry *entries = coding->books.data;
    for (size_t i = 0; i < coding->books.size / sizeof *entries; i++)
        if (engram_digest_equal(&entries[i].book->id, id)) return entries[i].book;
    return NULL;
}

/* Takes ownership, and lends it or its twin. */
static engram_status shelve(engram_coding *coding, engram_codebook *book,
                            const engram_codebook **out, engram_error *err)
{
    *out = find(coding, &book->id);
    if (!*out) engram_buffer_put(&coding->books, &(entry){book}, sizeof(entry));
    if (*out || coding->books.failed)
        engram_codebook_free(book);
    else
        *out = book;
    return *out ? ENGRAM_OK : engram_fail_nomem(err);
}

static engram_status load(engram_engine *engine, const void *bytes, size_t size,
                          const engram_codebook **out, engram_error *err)
{
    engram_codebook *book = NULL;
    engram_status st =
        engram_codebook_open(bytes, size, &engine->geometry, &engine->reading, &book, err);
    return st == ENGRAM_OK ? shelve(&engine->coding, book, out, err) : st;
}

/* ---- For new pieces ---- */

/* From the store, or else the user's cache. Leaves *out NULL if neither has it whole. */
static engram_status recall(engram_engine *engine, const engram_digest *purpose,
                            const engram_codebook **out, engram_error *err)
{
    engram_store *store = engine->memory->store;
    engram_buffer bytes = {0};
    engram_status st = store ? engram_store_find_codebook(store, purpose, &bytes, err) : ENGRAM_OK;
    if (st == ENGRAM_OK && load(engine, bytes.data, bytes.size, out, NULL) != ENGRAM_OK) {
        engram_buffer_free(&bytes);
        if (engram_memo_get(purpose, &bytes)) load(engine, bytes.data, bytes.size, out, NULL);
    }
    engram_buffer_free(&bytes);
    return st;
}

static engram_status obtain(engram_engine *engine, const char *name, const engram_digest *purpose,
                            const engram_codebook **out, engram_error *err)
{
    engram_codec_wish wish;
    engram_status st = engram_codec_parse(name, &wish, err);
    if (st == ENGRAM_OK) st = recall(engine, purpose, out, err);
    if (st != ENGRAM_OK || *out) return st;

    engram_codebook *book = NULL;
    st = engram_coding_fit(engine, wish, &book, err);
    if (st != ENGRAM_OK) return st;
    engram_memo_put(purpose, &book->bytes, &engine->memory->observer);
    return shelve(&engine->coding, book, out, err);
}

static engram_digest purpose_of(const engram_engine *engine, const char *name)
{
    engram_digest codecs = engram_digest_chain(&engine->reading, "codec", strlen("codec"));
    return engram_digest_chain(&codecs, name, strlen(name));
}

engram_status engram_coding_named(engram_engine *engine, const char *name,
                                  const engram_codebook **out, engram_error *err)
{
    engram_digest purpose = purpose_of(engine, name);
    *out = engram_digest_equal(&purpose, &engine->coding.purpose) ? engine->coding.chosen : NULL;
    return *out ? ENGRAM_OK : obtain(engine, name, &purpose, out, err);
}

static engram_status choose_fitted(engram_engine *engine, const char *name,
                                   const engram_codec **out, engram_error *err)
{
    const engram_codebook *book = NULL;
    engram_status st = engram_coding_named(engine, name, &book, err);
    if (st != ENGRAM_OK) return st;
    if (book != engine->coding.chosen && engram_is_ruinous(&book->losses))
        engram_warn(&engine->memory->observer,
                    "the codec %s changes this model's predictions by %.2g nats a token, which "
                    "will harm its answers; `gc --codec auto` chooses one that does not",
                    name, (double)book->losses.own);
    engine->coding.chosen = book;
    engine->coding.purpose = purpose_of(engine, name);
    *out = &book->codec;
    return ENGRAM_OK;
}

engram_status engram_coding_choose(engram_engine *engine, const engram_codec **out,
                                   engram_error *err)
{
    engram_buffer choice = {0};
    engram_codec_wish wish;
    engram_status st = engram_get_choice(engine->memory, ENGRAM_CHOICE_CODEC, &choice, err);
    const char *name = choice.size > 0 ? choice.data : ENGRAM_DEFAULT_CODEC;
    if (st == ENGRAM_OK) st = engram_codec_parse(name, &wish, err);
    if (st == ENGRAM_OK && !engram_codec_of(wish.method)->fitted)
        *out = engram_codec_of(wish.method);
    else if (st == ENGRAM_OK)
        st = choose_fitted(engine, name, out, err);
    engram_buffer_free(&choice);
    return st;
}

engram_status engram_coding_make(engram_engine *engine, const engram_state *state,
                                 engram_held *held, engram_error *err)
{
    const engram_codec *codec = NULL;
    engram_status st = engram_coding_choose(engine, &codec, err);
    return st == ENGRAM_OK ? engram_held_make(engine, codec, state, held, err) : st;
}

engram_status engram_coding_keep(engram_engine *engine, const engram_codec *codec,
                                 engram_error *err)
{
    const engram_coding *coding = &engine->coding;
    bool chosen = coding->chosen && codec == &coding->chosen->codec;
    const engram_codebook *book = chosen ? coding->chosen : codec->book;
    if (!book) return ENGRAM_OK;
    return engram_store_put_codebook(engine->memory->store, &book->id,
                                     chosen ? &coding->purpose : NULL, &book->bytes, err);
}

/* ---- For old ones ---- */

static engram_status need_codebook(engram_engine *engine, const engram_digest *id,
                                   const engram_codebook **out, engram_error *err)
{
    *out = find(&engine->coding, id);
    if (*out) return ENGRAM_OK;
    engram_store *store = engine->memory->store;
    engram_buffer bytes = {0};
    engram_status st = store ? engram_store_get_codebook(store, id, &bytes, err) : ENGRAM_OK;
    if (st == ENGRAM_OK && bytes.size == 0)
        st = engram_fail(err, ENGRAM_ERR_CORRUPT, "stored KV: its codebook is missing");
    if (st == ENGRAM_OK) st = load(engine, bytes.data, bytes.size, out, err);
    engram_buffer_free(&bytes);
    return st;
}

engram_status engram_coding_open(engram_engine *engine, const engram_digest *key, const void *bytes,
                                 size_t size, engram_piece *out, engram_error *err)
{
    engram_digest id;
    const engram_codec *codec = engram_piece_peek(bytes, size, &id);
    const engram_codebook *book = NULL;
    engram_status st = ENGRAM_OK;
    if (codec && codec->fitted) {
        st = need_codebook(engine, &id, &book, err);
        /* A damaged piece names no codebook either, and should be called damaged. */
        if (st == ENGRAM_ERR_CORRUPT)
            engram_seal_open(bytes, size, &codec->kind, key, &(engram_reader){0}, err);
        if (st != ENGRAM_OK) return st;
        codec = &book->codec;
    }
    /* Any codec can say what is wrong with bytes that are of none. */
    return engram_piece_open(codec ? codec : &engram_codec_int8, &engine->geometry, key, bytes,
                             size, out, err);
}

engram_status engram_coding_adopt(engram_engine *engine, const void *bytes, size_t size,
                                  engram_error *err)
{
    const engram_codebook *book = NULL;
    return load(engine, bytes, size, &book, err);
}
