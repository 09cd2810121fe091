/* What the formats of the ENGRAM paper, and of its package engram-kv, have in common.
 *
 * Their vectors name no model exactly, and were made in ways that differ from Engram's. So each
 * maker's are a space of their own, which no bridge reaches. */
#ifndef ENGRAM_MEMORY_FOREIGN_H
#define ENGRAM_MEMORY_FOREIGN_H

#include "base/json.h"
#include "memory/merge.h"
#include "memory/outgoing.h"

/* ---- In ---- */

/* A new object, of those facts about a file that are worth keeping with its document. */
json_t *engram_foreign_metadata(const json_t *facts);

/* As Python counts them, which is how engram-kv records a text's length. */
size_t engram_n_characters(const char *text);

typedef struct {
    const char *id;   /* "" for the file's name */
    const char *text; /* "" if there is only a vector */
    const char *title;
    json_t *metadata;

    /* Heeded if there is no text. */
    const char *kind, *model;
    const float *vector;
    size_t dim;
} engram_foreign;

engram_status engram_foreign_put(engram_merge *m, const engram_foreign *document,
                                 engram_error *err);

/* Imports a file that is this one document. */
engram_status engram_foreign_import(engram *memory, const engram_parcel *parcel,
                                    const engram_import_options *options, engram_foreign document,
                                    engram_error *err);

/* ---- Out ---- */

typedef struct {
    engram_outgoing document;
    const engram_engine *engine; /* whose recipe is the plan of a Fourier fingerprint */
    engram_buffer keys;          /* floats: the mean over the tokens, as its tap lays them out */
    size_t n_tokens;
    char created[20]; /* now, in UTC */
} engram_mean_keys;

/* Appends a file's bytes. */
typedef engram_status engram_spelling_fn(const engram_mean_keys *means, engram_buffer *out,
                                         engram_error *err);

/* Has the model read the start of options->document as the package would, raw and with no template,
 * and writes the file that `spell` makes of that. */
engram_status engram_foreign_export(engram *memory, const engram_export_options *options,
                                    engram_spelling_fn *spell, engram_draft *out,
                                    engram_error *err);

#endif
