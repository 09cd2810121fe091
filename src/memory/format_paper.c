/* The format "paper": version 1.2 of the ENGRAM paper's .eng. */
#include "base/json.h"
#include "exchange/paper.h"
#include "memory/foreign.h"

#include <math.h>

static const char *model_of(const engram_paper *paper)
{
    const char *model = engram_json_text(paper->metadata, "model");
    return *model ? model : engram_json_text(paper->metadata, "model_name");
}

static engram_status describe(const engram_parcel *parcel, json_t **facts, engram_error *err)
{
    engram_paper p;
    engram_status st = engram_paper_parse(parcel->bytes, parcel->size, &p, err);
    if (st == ENGRAM_OK)
        *facts = json_pack("{ss ss si si si si sO}", "version", "1.2", "model", model_of(&p),
                           "architecture", p.architecture, "layers", p.n_layers, "head_size",
                           p.head_dim, "dimensions", 2 * p.head_dim, "metadata", p.metadata);
    json_decref(p.metadata);
    return st;
}

static engram_status import(engram *memory, const engram_parcel *parcel,
                            const engram_import_options *options, engram_error *err)
{
    engram_paper p;
    engram_status st = engram_paper_parse(parcel->bytes, parcel->size, &p, err);
    engram_foreign document = {.id = engram_json_text(p.metadata, "id"),
                               .text = "",
                               .title = engram_json_text(p.metadata, "title"),
                               .metadata = p.metadata,
                               .kind = "paper",
                               .model = model_of(&p),
                               .vector = p.fingerprint,
                               .dim = 2 * (size_t)p.head_dim};
    if (st == ENGRAM_OK) st = engram_foreign_import(memory, parcel, options, document, err);
    json_decref(p.metadata);
    return st;
}

/* Unlike sketch/fourier.c, the paper averages the heads, and scales nothing. */
static void transform(const float *keys, size_t n_heads, engram_paper *p)
{
    size_t dim = p->head_dim;
    for (size_t bin = 0; bin < 2; bin++)
        for (size_t i = 0; i < dim; i++) {
            double real = 0, imaginary = 0;
            for (size_t row = 0; row < p->n_layers * n_heads; row++) {
                size_t layer = row / n_heads;
                double angle = 2 * M_PI * (double)(bin * layer) / p->n_layers;
                real += keys[row * dim + i] * cos(angle);
                imaginary += keys[row * dim + i] * sin(angle);
            }
            p->fingerprint[bin * dim + i] = (float)(hypot(real, imaginary) / (double)n_heads);
        }
}

static json_t *metadata_of(const engram_mean_keys *means)
{
    const engram_outgoing *d = &means->document;
    char model[256];
    engram_copy_fitting(model, sizeof model, engram_public_name(means->engine->name.data));
    json_t *own = engram_json_load_string(d->metadata.data, 0),
           *tags = json_object_get(own, "tags");
    json_t *metadata =
        json_pack("{ss ss sI so ss ss*}", "model", model, "timestamp", means->created,
                  "token_count", (json_int_t)means->n_tokens, "domain_tags",
                  json_is_array(tags) ? json_incref(tags) : json_array(), "id", d->name.data,
                  "title", d->title.size > 0 ? d->title.data : NULL);
    json_decref(own);
    return metadata;
}

static engram_status spell(const engram_mean_keys *means, engram_buffer *out, engram_error *err)
{
    const engram_engine *engine = means->engine;
    const engram_recipe *recipe = &engine->prints.recipe;
    const engram_layer *layer = &engine->geometry.layers[0];
    size_t width = recipe->sections[0].width;
    bool alike = engine->has_geometry && layer->key_dim <= ENGRAM_PAPER_MAX_HEAD &&
                 engram_key_width(layer) == width && recipe->n_sections == 1;
    if (!alike)
        return engram_fail(err, ENGRAM_ERR_UNSUPPORTED,
                           "the paper's format needs a model whose layers all cache alike; "
                           "--format egr1 does not");
    engram_paper p = {.n_layers = (uint16_t)recipe->sections[0].n_layers,
                      .head_dim = (uint16_t)layer->key_dim,
                      .metadata = metadata_of(means)};
    transform(means->keys.data, layer->n_kv_heads, &p);
    engram_status st = engram_paper_write(&p, out, err);
    json_decref(p.metadata);
    return st;
}

static engram_status export(engram *memory, const engram_export_options *options, engram_draft *out,
                            engram_error *err)
{
    return engram_foreign_export(memory, options, spell, out, err);
}

const engram_file_format engram_format_paper = {
    .name = "paper",
    .options = ENGRAM_NEEDS_DOCUMENT,
    .recognise = engram_paper_recognise,
    .describe = describe,
    .import = import,
    .export = export,
};
