/* Finding or computing a model's anchors. The store keeps them as the profile of a reader that
 * reads nothing, so that they outlast the model's file. */
#include "memory/printing.h"

#include "base/memo.h"
#include "memory/prompt.h"
#include "sketch/anchors.h"
#include "store/readings.h"

#include <stdlib.h>

/* Appends the tokens, and the bounds of the words among them. */
static void tokenise_words(const engram_model *model, const char *text, engram_buffer *tokens,
                           engram_buffer *bounds)
{
    for (size_t length = 1; length > 0; text += length) {
        engram_buffer_put(bounds, &(size_t){engram_n_tokens(tokens)}, sizeof(size_t));
        length = engram_anchor_word(text);
        if (length > 0) engram_model_tokenise(model, text, length, SIZE_MAX, tokens);
    }
}

static engram_status take_text(engram_engine *engine, const char *text, engram_grid anchors,
                               size_t *n_done, engram_error *err)
{
    const engram_recipe *recipe = &engine->prints.recipe;
    engram_buffer tokens = {0}, bounds = {0}, means = {0};
    tokenise_words(engine->model, text, &tokens, &bounds);
    engram_status st = engram_prints_pool(engine, &tokens, &bounds, &means, err);
    engram_grid words = {means.data, bounds.size / sizeof(size_t) - 1, recipe->tap.width};
    if (st == ENGRAM_OK && !engram_anchors_take(recipe, words, engram_grid_row(anchors, *n_done)))
        st = engram_fail_nomem(err);
    *n_done += words.n_rows;
    engram_buffer_free(&tokens);
    engram_buffer_free(&bounds);
    engram_buffer_free(&means);
    return st;
}

static engram_status compute(engram_engine *engine, engram_buffer *out, engram_error *err)
{
    const engram_vector_space *space = &engine->prints.recipe.space;
    engram_grid anchors = engram_grid_new(engram_n_anchors(), space->dim);
    engram_status st = anchors.numbers ? ENGRAM_OK : engram_fail_nomem(err);
    for (size_t i = 0, n_done = 0; st == ENGRAM_OK; i++) {
        engram_progress(&engine->memory->observer, "reading a bridge's anchors, once", "words",
                        n_done, anchors.n_rows);
        if (i == ENGRAM_N_ANCHOR_TEXTS) break;
        st = take_text(engine, engram_anchor_texts[i], anchors, &n_done, err);
    }
    if (st == ENGRAM_OK) st = engram_anchors_encode(space, anchors, out, err);
    engram_grid_free(&anchors);
    return st;
}

/* A store that cannot be written costs only time, and the user's cache saves even that. */
static void keep(engram_store *store, const engram_digest *key, const engram_buffer *bytes)
{
    if (engram_store_begin(store, ENGRAM_TO_WRITE_NOW, NULL) != ENGRAM_OK) return;
    engram_store_end(store, engram_store_put_reader(store, key, bytes, &(int64_t){0}, NULL), NULL);
}

/* Leaves *out empty if neither the store nor the user's cache has sound ones. */
static engram_status find_kept(engram *memory, const engram_vector_space *space, engram_grid *out,
                               engram_error *err)
{
    engram_digest key = engram_anchors_key(space);
    engram_buffer bytes = {0};
    *out = (engram_grid){0};
    engram_status st = engram_store_find_reader(memory->store, &key, &(int64_t){0}, &bytes, err);
    if (st == ENGRAM_OK &&
        engram_anchors_decode(space, bytes.data, bytes.size, out, NULL) != ENGRAM_OK) {
        engram_buffer_truncate(&bytes, 0);
        if (engram_memo_get(&key, &bytes) &&
            engram_anchors_decode(space, bytes.data, bytes.size, out, NULL) == ENGRAM_OK)
            keep(memory->store, &key, &bytes);
    }
    engram_buffer_free(&bytes);
    return st;
}

engram_status engram_engine_anchors(engram_engine *engine, engram_grid *out, engram_error *err)
{
    const engram_vector_space *space = &engine->prints.recipe.space;
    engram_status st = find_kept(engine->memory, space, out, err);
    if (st != ENGRAM_OK || out->numbers) return st;

    engram_digest key = engram_anchors_key(space);
    engram_buffer bytes = {0};
    st = compute(engine, &bytes, err);
    if (st == ENGRAM_OK) st = engram_anchors_decode(space, bytes.data, bytes.size, out, err);
    if (st == ENGRAM_OK) {
        engram_memo_put(&key, &bytes, &engine->memory->observer);
        keep(engine->memory->store, &key, &bytes);
    }
    engram_buffer_free(&bytes);
    return st;
}

/* The printer's model is none of the handle's, so it gets an engine for the while. */
static engram_status ask_guest(engram *memory, const engram_printer *printer, engram_grid *out,
                               engram_error *err)
{
    engram_engine *guest = calloc(1, sizeof *guest);
    if (!guest) return engram_fail_nomem(err);
    guest->memory = memory;
    engram_print_kind kind;
    engram_status st = engram_print_kind_parse(printer->kind, &kind, err);
    engram_buffer_puts(&guest->name, printer->model);
    if (st == ENGRAM_OK) st = engram_need_model(guest, err);
    if (st == ENGRAM_OK) st = engram_prints_plan(guest, &kind, err);
    if (st == ENGRAM_OK && !engram_prints_in(printer, &guest->prints.recipe.space))
        st = engram_fail(err, ENGRAM_ERR_NOT_FOUND, "it has changed since; run `engram read`");
    if (st == ENGRAM_OK) st = engram_prints_need_recipe(guest, &kind, err);
    if (st == ENGRAM_OK) st = engram_engine_anchors(guest, out, err);
    if (st != ENGRAM_OK && st != ENGRAM_ERR_CANCELLED)
        engram_error_prefix(err, "%s took the store's fingerprints, and is needed once more",
                            printer->model);
    engram_engine_free(guest);
    free(guest);
    return st;
}

engram_status engram_printer_anchors(engram *memory, const engram_printer *printer,
                                     engram_grid *out, engram_error *err)
{
    engram_vector_space space = engram_printer_space(printer);
    if (printer->reader) {
        engram_status st = find_kept(memory, &space, out, err);
        return st != ENGRAM_OK || out->numbers ? st : ask_guest(memory, printer, out, err);
    }
    engram_buffer bytes = {0};
    *out = (engram_grid){0};
    engram_status st = engram_store_get_anchors(memory->store, printer->id, &bytes, err);
    if (st == ENGRAM_OK) st = engram_anchors_decode(&space, bytes.data, bytes.size, out, err);
    engram_buffer_free(&bytes);
    return st;
}
