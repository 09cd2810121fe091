#include "memory/embed.h"

#include "base/clock.h"
#include "memory/backlog.h"
#include "memory/handle.h"
#include "store/readings.h"

#include <stdlib.h>

/* Leaves the embedding without a model if none is chosen. */
static engram_status load(engram *memory, engram_error *err)
{
    engram_embedding *e = &memory->embedding;
    if (e->model) return ENGRAM_OK;
    double start = engram_now_ms();
    char *path = NULL;
    engram_status st = engram_get_choice(memory, ENGRAM_CHOICE_EMBEDDER, &e->name, err);
    if (st == ENGRAM_OK && e->name.size > 0)
        st = engram_locate_choice(memory, &e->name, &path, err);
    if (st == ENGRAM_OK && path)
        st = engram_embedder_load(path, &memory->settings, memory->n_threads, &memory->observer,
                                  &e->model, err);
    free(path);
    if (e->model)
        e->space =
            (engram_vector_space){engram_embedder_maker(e->model), engram_embedder_dim(e->model)};
    else
        engram_embedding_free(e);
    memory->load_ms += engram_now_ms() - start;
    return st;
}

typedef struct {
    engram *memory;
    int64_t reader;
    float *vectors; /* for a whole lot */
} job;

static engram_status enrol(job *j, engram_error *err)
{
    const engram_embedding *e = &j->memory->embedding;
    engram_store *store = j->memory->store;
    engram_status st = engram_store_begin(store, ENGRAM_TO_WRITE, err);
    if (st != ENGRAM_OK) return st;
    /* One that reads only a conversation is not the store's. */
    if (j->memory->chosen[ENGRAM_CHOICE_EMBEDDER] && !j->memory->space_to_read)
        st = engram_keep_choice(j->memory, ENGRAM_CHOICE_EMBEDDER, engram_buffer_text(&e->name),
                                err);
    if (st == ENGRAM_OK && e->model)
        st = engram_store_find_reader(store, &e->space.name, &j->reader, NULL, err);
    /* An embedder needs no profile, so its name stands in. */
    if (st == ENGRAM_OK && e->model && !j->reader)
        st = engram_store_put_reader(store, &e->space.name, &e->name, &j->reader, err);
    return engram_store_end(store, st, err);
}

static engram_status embed_lot(const engram_lot *lot, void *user, engram_error *err)
{
    job *j = user;
    const engram_embedding *e = &j->memory->embedding;
    const char *texts[ENGRAM_MAX_RUNS];
    for (size_t i = 0; i < lot->n; i++) texts[i] = lot->texts[i].data;
    engram_status st = engram_embed(e->model, texts, lot->n, j->vectors, err);
    if (st != ENGRAM_OK) return st;
    return engram_lot_put_vectors(j->memory, j->reader, &e->space, lot, j->vectors, err);
}

engram_status engram_embed_store(engram *memory, engram_error *err)
{
    job j = {.memory = memory};
    engram_status st = load(memory, err);
    if (st != ENGRAM_OK && st != ENGRAM_ERR_CANCELLED && !memory->chosen[ENGRAM_CHOICE_EMBEDDER])
        engram_error_prefix(err, "the store's embedder is needed, unless you give --embedder none");
    if (st == ENGRAM_OK) st = enrol(&j, err);
    if (st != ENGRAM_OK || !j.reader) return st;

    j.vectors = calloc(ENGRAM_MAX_RUNS * memory->embedding.space.dim, sizeof *j.vectors);
    engram_backlog backlog = {j.reader, NULL, "embedding", embed_lot, &j};
    st = j.vectors ? engram_clear_backlog(memory, &backlog, err) : engram_fail_nomem(err);
    free(j.vectors);
    return st;
}

engram_status engram_embed_query(engram *memory, const char *text, engram_vector_query *out,
                                 engram_error *err)
{
    const engram_embedding *e = &memory->embedding;
    engram_status st = load(memory, err);
    if (st != ENGRAM_OK) return st;
    if (!e->model)
        return engram_fail(err, ENGRAM_ERR_NOT_FOUND,
                           "this store has no embedder; `engram read --embedder all-minilm-l6-v2` "
                           "gives it one");

    out->source = (engram_gallery_source){.space = e->space, .n_threads = memory->n_threads};
    st = engram_store_find_reader(memory->store, &e->space.name, &out->source.reader, NULL, err);
    if (st != ENGRAM_OK) return st;
    if (!out->source.reader)
        return engram_fail(err, ENGRAM_ERR_NOT_FOUND, "%s has not read this store",
                           engram_buffer_text(&e->name));
    out->vector = calloc(e->space.dim, sizeof *out->vector);
    return out->vector ? engram_embed(e->model, &text, 1, out->vector, err)
                       : engram_fail_nomem(err);
}

void engram_embedding_free(engram_embedding *embedding)
{
    engram_embedder_free(embedding->model);
    engram_buffer_free(&embedding->name);
    *embedding = (engram_embedding){0};
}
