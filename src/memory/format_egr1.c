/* The format "egr1": engram-kv's certificate. */
#include "exchange/egr1.h"
#include "exchange/halves.h"
#include "memory/foreign.h"
#include "memory/note.h"
#include "sketch/fourier.h"
#include "sketch/linear.h"

#include <math.h>
#include <stdlib.h>

static engram_egr1_vector best_vector(const engram_egr1 *file)
{
    return file->fourier_v2.dim > 0 ? file->fourier_v2 : file->fourier;
}

static engram_status describe(const engram_parcel *parcel, json_t **facts, engram_error *err)
{
    engram_egr1 f;
    engram_status st = engram_egr1_parse(parcel->bytes, parcel->size, &f, err);
    if (st == ENGRAM_OK)
        *facts = json_pack("{si ss ss ss ss sI sI sb}", "version", 1, "id", f.id, "description",
                           f.description, "model", f.model, "created", f.created,
                           f.has_basis ? "rows" : "characters", (json_int_t)f.length, "dimensions",
                           (json_int_t)best_vector(&f).dim, "svd_vectors", f.has_basis);
    return st;
}

static void report(const engram *memory, const engram_egr1 *f)
{
    size_t n = engram_n_characters(f->description);
    if (!f->has_basis && f->length > n)
        engram_note(memory, "The file has only the first %zu of the text's %u characters.", n,
                    f->length);
    engram_note(memory, "Carried over its description, as text. Left its vectors, which cannot be "
                        "compared with Engram's.");
}

static engram_status import(engram *memory, const engram_parcel *parcel,
                            const engram_import_options *options, engram_error *err)
{
    engram_egr1 f;
    engram_status st = engram_egr1_parse(parcel->bytes, parcel->size, &f, err);
    if (st != ENGRAM_OK) return st;
    engram_egr1_vector halves = best_vector(&f);
    float *vector = calloc(halves.dim + 1, sizeof *vector);
    if (!vector) return engram_fail_nomem(err);
    engram_halves_read(halves.halves, vector, halves.dim);

    engram_foreign document = {
        .id = f.id,
        .text = f.description,
        .title = "",
        .metadata = json_pack("{ss ss}", "model", f.model, "created", f.created),
        .kind = f.fourier_v2.dim > 0 ? "egr1" : "egr1:v1",
        .model = f.model,
        .vector = vector,
        .dim = halves.dim,
    };
    st = engram_foreign_import(memory, parcel, options, document, err);
    if (st == ENGRAM_OK && *f.description) report(memory, &f);
    json_decref(document.metadata);
    free(vector);
    return st;
}

/* Appends both versions, since the package's search uses the first and its memory the second. */
static engram_status put_vectors(const engram_mean_keys *means, engram_buffer *halves, float *norm,
                                 engram_error *err)
{
    engram_recipe plan = means->engine->prints.recipe;
    if (plan.space.dim > UINT16_MAX)
        return engram_fail(err, ENGRAM_ERR_LIMIT, "EGR1 holds at most %d dimensions", UINT16_MAX);
    float *vector = calloc(plan.space.dim, sizeof *vector);
    if (!vector) return engram_fail_nomem(err);
    for (plan.kind.version = 1; plan.kind.version <= 2; plan.kind.version++) {
        engram_fourier_apply(&plan, means->keys.data, vector);
        engram_halves_put(halves, vector, plan.space.dim);
    }
    *norm = sqrtf(engram_vector_dot(vector, vector, plan.space.dim));
    free(vector);
    return engram_buffer_status(halves, err);
}

/* A path differs most at its end. */
static void take_id(const engram *memory, const char *id, engram_egr1 *f)
{
    const char *tail = id;
    while (strlen(tail) > ENGRAM_EGR1_MAX_ID || (*tail & 0xC0) == 0x80) tail++;
    engram_copy_fitting(f->id, sizeof f->id, tail);
    if (tail != id) engram_note(memory, "EGR1 has room for only the end of the id: %s", tail);
}

static engram_status spell(const engram_mean_keys *means, engram_buffer *out, engram_error *err)
{
    const engram_outgoing *d = &means->document;
    const engram *memory = means->engine->memory;
    engram_digest digest = engram_digest_of(d->name.data, d->name.size);
    engram_hex hex = engram_digest_hex(&digest);
    engram_egr1 f = {.length = (uint32_t)engram_n_characters(d->text.data)};
    engram_copy_fitting(f.corpus_hash, sizeof f.corpus_hash, hex.text);
    engram_copy_fitting(f.created, sizeof f.created, means->created);
    engram_copy_fitting(f.model, sizeof f.model, engram_public_name(means->engine->name.data));
    engram_copy_fitting(f.description, sizeof f.description, d->text.data);
    take_id(memory, d->name.data, &f);
    engram_note(memory, "Its description is the first %zu bytes of the text.",
                strlen(f.description));

    engram_buffer halves = {0};
    engram_status st = put_vectors(means, &halves, &f.norm, err);
    if (st == ENGRAM_OK) {
        size_t dim = means->engine->prints.recipe.space.dim;
        f.fourier = (engram_egr1_vector){halves.data, dim};
        f.fourier_v2 = (engram_egr1_vector){(const engram_half *)halves.data + dim, dim};
        st = engram_egr1_write(&f, out, err);
    }
    engram_buffer_free(&halves);
    return st;
}

static engram_status export(engram *memory, const engram_export_options *options, engram_draft *out,
                            engram_error *err)
{
    return engram_foreign_export(memory, options, spell, out, err);
}

const engram_file_format engram_format_egr1 = {
    .name = "egr1",
    .options = ENGRAM_NEEDS_DOCUMENT,
    .recognise = engram_egr1_recognise,
    .describe = describe,
    .import = import,
    .export = export,
};
