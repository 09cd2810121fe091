/* Choosing the space that fingerprints are compared in, and getting there. */
#include "memory/printing.h"

#include <stdlib.h>

static engram_status fail_without(engram *memory, const char *kind, engram_error *err)
{
    bool empty = false;
    engram_status st = engram_store_scope_is_empty(memory->store, &(engram_scope){0}, &empty, err);
    if (st != ENGRAM_OK) return st;
    if (empty)
        return engram_fail(err, ENGRAM_ERR_NOT_FOUND,
                           "the store in %s has no text to take %s fingerprints of: add some first",
                           memory->folder, kind);
    bool chosen = memory->chosen[ENGRAM_CHOICE_FINGERPRINT] != NULL;
    return engram_fail(err, ENGRAM_ERR_NOT_FOUND,
                       "no passage has a %s fingerprint: run `engram read%s%s`, with a model that "
                       "has a KV cache",
                       kind, chosen ? " --fingerprint " : "", chosen ? kind : "");
}

engram_status engram_find_printers(engram *memory, bool or_imported, engram_printers *out,
                                   engram_error *err)
{
    *out = (engram_printers){0};
    engram_status st = engram_need_store(memory, false, err);
    if (st == ENGRAM_OK) st = engram_prints_kind(memory, &out->kind, err);
    if (st == ENGRAM_OK) st = engram_store_get_printers(memory->store, &out->printers, err);
    if (st != ENGRAM_OK) return st;
    if (*out->kind.name == '\0')
        return engram_fail(
            err, ENGRAM_ERR_NOT_FOUND,
            "fingerprints are turned off: run `engram read --fingerprint " ENGRAM_DEFAULT_PRINT_KIND
            "`");

    const engram_printer *printers = out->printers.data;
    for (size_t i = 0; !out->target && i < engram_n_printers(&out->printers); i++)
        if (strcmp(printers[i].kind, out->kind.name) == 0 && (printers[i].reader || or_imported))
            out->target = &printers[i];
    return out->target ? ENGRAM_OK : fail_without(memory, out->kind.name, err);
}

static engram_status chosen_kind(const engram *memory, engram_bridge_kind *out, engram_error *err)
{
    const char *chosen = memory->chosen[ENGRAM_CHOICE_BRIDGE];
    *out = (engram_bridge_kind){0};
    return chosen ? engram_bridge_kind_parse(chosen, out, err) : ENGRAM_OK;
}

engram_status engram_bridge_to(engram *memory, engram_grid from, const engram_printer *to,
                               engram_bridge *bridge, engram_error *err)
{
    engram_bridge_kind kind;
    engram_grid anchors = {0};
    engram_status st = chosen_kind(memory, &kind, err);
    if (st == ENGRAM_OK) st = engram_printer_anchors(memory, to, &anchors, err);
    if (st == ENGRAM_OK) st = engram_bridge_fit(bridge, kind.method, from, anchors, err);
    engram_grid_free(&anchors);
    return st;
}

/* The printer's anchors come first: they are the likelier to fail. An import has no passages. */
static engram_status find_anchors(engram_engine *engine, const engram_printer *printer,
                                  bool on_passages, engram_grid *from, engram_grid *to,
                                  engram_error *err)
{
    if (on_passages && printer->reader) return engram_pair_passages(engine, printer, from, to, err);
    engram_error cause;
    engram_status st = engram_printer_anchors(engine->memory, printer, to, &cause);
    if (st == ENGRAM_OK) return engram_engine_anchors(engine, from, err);
    bool has_way_round = printer->reader && st != ENGRAM_ERR_CANCELLED && st != ENGRAM_ERR_NOMEM;
    return engram_fail(err, st, "%s%s", cause.message,
                       has_way_round ? "; --bridge passages does without it" : "");
}

static engram_status need_bridge(engram_engine *engine, const engram_printer *printer,
                                 engram_error *err)
{
    engram_prints *prints = &engine->prints;
    if (engram_prints_in(printer, &prints->far_side)) return ENGRAM_OK;
    engram_bridge_kind kind;
    engram_grid from = {0}, to = {0};
    engram_status st = chosen_kind(engine->memory, &kind, err);
    if (st == ENGRAM_OK) st = find_anchors(engine, printer, kind.on_passages, &from, &to, err);
    if (st == ENGRAM_OK) st = engram_bridge_fit(&prints->bridge, kind.method, from, to, err);
    prints->far_side = st == ENGRAM_OK ? engram_printer_space(printer) : (engram_vector_space){0};
    engram_grid_free(&from);
    engram_grid_free(&to);
    return st;
}

engram_status engram_prints_take_for(engram_engine *engine, const engram_printer *printer,
                                     const engram_buffer *tokens, float *out, engram_error *err)
{
    const engram_vector_space *space = &engine->prints.recipe.space;
    if (engram_prints_in(printer, space)) return engram_prints_take(engine, tokens, out, err);
    float *own = calloc(space->dim, sizeof *own);
    engram_status st = own ? need_bridge(engine, printer, err) : engram_fail_nomem(err);
    if (st == ENGRAM_OK) st = engram_prints_take(engine, tokens, own, err);
    if (st == ENGRAM_OK) engram_bridge_cross(&engine->prints.bridge, own, out);
    free(own);
    return st;
}
