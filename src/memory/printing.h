/* What lies behind prints.h, for the files that take, bridge and compare fingerprints. Whatever may
 * run a model is called outside any transaction. */
#ifndef ENGRAM_MEMORY_PRINTING_H
#define ENGRAM_MEMORY_PRINTING_H

#include "memory/handle.h"
#include "store/printers.h"

/* ---- prints_recipe.c ---- */

/* The kind that is chosen. Its name is empty if that is "none". */
engram_status engram_prints_kind(engram *memory, engram_print_kind *out, engram_error *err);

/* Makes the engine's recipe one of this kind, though perhaps only a plan. ENGRAM_ERR_UNSUPPORTED if
 * the model cannot have any. */
engram_status engram_prints_plan(engram_engine *engine, const engram_print_kind *kind,
                                 engram_error *err);

/* Completes the plan from the store. *reader is 0 if that has no sound profile for it. */
engram_status engram_prints_find_profile(engram_engine *engine, int64_t *reader, engram_error *err);

/* Completes it from the user's cache, or by studying the model, and fills `profile`. */
engram_status engram_prints_make_profile(engram_engine *engine, engram_buffer *profile,
                                         engram_error *err);

/* Loads the model and does all that is needed of the three above. */
engram_status engram_prints_need_recipe(engram_engine *engine, const engram_print_kind *kind,
                                        engram_error *err);

/* ---- prints_take.c. The engine's recipe is planned, and for a fingerprint, whole. ---- */

/* Reads tokens behind the opening, and appends the tap's mean for each span to the floats in
 * `means`. `bounds` holds size_t, as engram_spans has them; NULL makes the tokens one span. */
engram_status engram_prints_pool(engram_engine *engine, const engram_buffer *tokens,
                                 const engram_buffer *bounds, engram_buffer *means,
                                 engram_error *err);

engram_status engram_prints_take(engram_engine *engine, const engram_buffer *tokens, float *out,
                                 engram_error *err);

/* ---- prints_anchors.c. Anchors are computed once, and kept. ---- */

engram_status engram_engine_anchors(engram_engine *engine, engram_grid *out, engram_error *err);

/* This loads the printer's model if they are not kept yet. */
engram_status engram_printer_anchors(engram *memory, const engram_printer *printer,
                                     engram_grid *out, engram_error *err);

/* ---- prints_pairs.c ---- */

/* Anchors of another sort: the engine's and a printer's fingerprints of some of the passages that
 * the printer has read here. Free both, even on failure. */
engram_status engram_pair_passages(engram_engine *engine, const engram_printer *printer,
                                   engram_grid *from, engram_grid *to, engram_error *err);

/* ---- prints_bridge.c ---- */

static inline engram_vector_space engram_printer_space(const engram_printer *printer)
{
    return (engram_vector_space){printer->space, printer->dim};
}

static inline bool engram_prints_in(const engram_printer *printer, const engram_vector_space *space)
{
    return printer->dim == space->dim && engram_digest_equal(&printer->space, &space->name);
}

/* The chosen kind, the store's printers, and the one whose space all others are bridged to. */
typedef struct {
    engram_print_kind kind;
    engram_buffer printers;
    const engram_printer *target;
} engram_printers;

/* Having no target is an error that says what to run. Free out->printers, even on failure. */
engram_status engram_find_printers(engram *memory, bool or_imported, engram_printers *out,
                                   engram_error *err);

/* Fits a bridge from the carried anchors, by the method that is chosen. */
engram_status engram_bridge_to(engram *memory, engram_grid from, const engram_printer *to,
                               engram_bridge *bridge, engram_error *err);

/* As engram_prints_take(), but in a printer's space. */
engram_status engram_prints_take_for(engram_engine *engine, const engram_printer *printer,
                                     const engram_buffer *tokens, float *out, engram_error *err);

#endif
