/* The store's own passages as a bridge's anchors. The model that took the store's fingerprints is
 * not needed for these. What the other makes of them is kept as readings, which go when their
 * passages do; but their reader is no printer, since they are only a sample. */
#include "memory/printing.h"

#include "memory/prompt.h"
#include "store/readings.h"

enum {
    MIN_PAIRS = 2, /* one passage has no direction from its own centre */
    MAX_PAIRS = 512
};

typedef struct {
    engram_digest passage;
    size_t row;
    engram_buffer tokens;
} lack;

typedef struct {
    engram_engine *engine;
    engram_vector_space far_side;
    engram_grid from, to;
    size_t n_pairs;
    engram_buffer lacks; /* the passages that the engine has yet to read */
} pairing;

static engram_digest maker_of(const engram_engine *engine)
{
    return engram_digest_chain(&engine->prints.recipe.space.name, "pairs", strlen("pairs"));
}

static engram_status note_pair(const engram_stored_pair *pair, void *user, engram_error *err)
{
    pairing *p = user;
    if (engram_vector_decode(&p->far_side, &pair->digest, pair->first.bytes, pair->first.size,
                             engram_grid_row(p->to, p->n_pairs), NULL) != ENGRAM_OK)
        return ENGRAM_OK; /* whatever compares them will report the damage */
    lack missing = {pair->digest, p->n_pairs++};
    if (engram_vector_decode(&p->engine->prints.recipe.space, &pair->digest, pair->second.bytes,
                             pair->second.size, engram_grid_row(p->from, missing.row),
                             NULL) == ENGRAM_OK)
        return ENGRAM_OK;

    /* If this fails, so has the buffer. */
    engram_prompt_tokens_n(p->engine->model, pair->title, pair->text, pair->size, SIZE_MAX,
                           &missing.tokens, NULL);
    engram_buffer_put(&p->lacks, &missing, sizeof missing);
    if (p->lacks.failed) engram_buffer_free(&missing.tokens);
    return engram_buffer_status(&p->lacks, err);
}

/* A store that cannot be written costs only time. */
static void keep(pairing *p, const engram_digest *passage, const engram_buffer *sealed)
{
    engram_store *store = p->engine->memory->store;
    if (engram_store_begin(store, ENGRAM_TO_WRITE_NOW, NULL) != ENGRAM_OK) return;
    engram_digest maker = maker_of(p->engine);
    int64_t reader = 0;
    engram_status st = engram_store_find_reader(store, &maker, &reader, NULL, NULL);
    if (st == ENGRAM_OK && !reader)
        st = engram_store_put_reader(store, &maker, &(engram_buffer){.data = ""}, &reader, NULL);
    if (st == ENGRAM_OK) st = engram_store_drop_reading(store, reader, passage, NULL);
    if (st == ENGRAM_OK) st = engram_store_put_reading(store, reader, passage, 0, sealed, NULL);
    engram_store_end(store, st, NULL);
}

static engram_status supply(pairing *p, const lack *missing, engram_error *err)
{
    const engram_vector_space *space = &p->engine->prints.recipe.space;
    float *vector = engram_grid_row(p->from, missing->row);
    engram_buffer sealed = {0};
    engram_status st = engram_prints_take(p->engine, &missing->tokens, vector, err);
    if (st == ENGRAM_OK) st = engram_vector_encode(space, &missing->passage, vector, &sealed, err);
    if (st == ENGRAM_OK) keep(p, &missing->passage, &sealed);
    engram_vector_round(vector, space->dim); /* so that the first bridge is like all later ones */
    engram_buffer_free(&sealed);
    return st;
}

static engram_status find_pairs(pairing *p, const engram_printer *printer, engram_error *err)
{
    engram_store *store = p->engine->memory->store;
    engram_digest maker = maker_of(p->engine);
    int64_t reader = 0;
    engram_status st = engram_store_find_reader(store, &maker, &reader, NULL, err);
    if (st == ENGRAM_OK)
        st = engram_store_each_pair(store, printer->reader, reader, MAX_PAIRS, note_pair, p, err);
    if (st != ENGRAM_OK || p->n_pairs >= MIN_PAIRS) return st;
    return engram_fail(err, ENGRAM_ERR_NOT_FOUND,
                       "%s has read too few passages here to fit a bridge to", printer->model);
}

engram_status engram_pair_passages(engram_engine *engine, const engram_printer *printer,
                                   engram_grid *from, engram_grid *to, engram_error *err)
{
    pairing p = {.engine = engine,
                 .far_side = engram_printer_space(printer),
                 .from = engram_grid_new(MAX_PAIRS, engine->prints.recipe.space.dim),
                 .to = engram_grid_new(MAX_PAIRS, printer->dim)};
    engram_status st =
        p.from.numbers && p.to.numbers ? find_pairs(&p, printer, err) : engram_fail_nomem(err);

    lack *lacks = p.lacks.data;
    for (size_t i = 0, n = p.lacks.size / sizeof *lacks; i < n; i++) {
        if (st == ENGRAM_OK) st = supply(&p, &lacks[i], err);
        if (st == ENGRAM_OK)
            engram_progress(&engine->memory->observer, "reading a bridge's anchors, once",
                            "passages", i + 1, n);
        engram_buffer_free(&lacks[i].tokens);
    }
    engram_buffer_free(&p.lacks);
    p.from.n_rows = p.to.n_rows = p.n_pairs;
    *from = p.from;
    *to = p.to;
    return st;
}
