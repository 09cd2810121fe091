#include "memory/foreign.h"

#include "base/number.h"
#include "memory/note.h"
#include "memory/printing.h"
#include "model/bos.h"
#include "model/pool.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { MAX_TOKENS = 2048 }; /* the package's context */

json_t *engram_foreign_metadata(const json_t *facts)
{
    return json_pack("{sO* sO* sO*}", "model", json_object_get(facts, "model"), "created",
                     json_object_get(facts, "created"), "agent", json_object_get(facts, "agent"));
}

size_t engram_n_characters(const char *text)
{
    size_t n = 0;
    for (; *text != '\0'; text++) n += (*text & 0xC0) != 0x80;
    return n;
}

static engram_status put_vector(engram_merge *m, const engram_foreign *f,
                                const engram_source_document *document, engram_error *err)
{
    engram_digest kind = engram_digest_of(f->kind, strlen(f->kind));
    engram_printer printer = {.space = engram_digest_chain(&kind, f->model, strlen(f->model)),
                              .dim = f->dim};
    snprintf(printer.kind, sizeof printer.kind, "%s", f->kind);
    engram_copy_fitting(printer.model, sizeof printer.model,
                        *f->model ? f->model : "an unnamed model");
    return engram_merge_print(m, document, &printer, f->vector, err);
}

engram_status engram_foreign_put(engram_merge *m, const engram_foreign *document, engram_error *err)
{
    const engram_foreign *f = document;
    char *metadata = json_dumps(f->metadata, JSON_COMPACT);
    if (!metadata) return engram_fail_nomem(err);
    engram_source_document source = {f->id, f->title, metadata, f->text, strlen(f->text)};
    engram_status st =
        *f->text ? engram_merge_text(m, &source, NULL, err) : put_vector(m, f, &source, err);
    free(metadata);
    return st;
}

engram_status engram_foreign_import(engram *memory, const engram_parcel *parcel,
                                    const engram_import_options *options, engram_foreign document,
                                    engram_error *err)
{
    if (*document.text == '\0' && document.dim == 0)
        return engram_fail(err, ENGRAM_ERR_UNSUPPORTED,
                           "it has neither a description nor a Fourier fingerprint to import");
    char name[256];
    const char *slash = strrchr(parcel->origin.data, '/');
    engram_copy_fitting(name, sizeof name, slash ? slash + 1 : parcel->name.data);
    if (options->document || *document.id == '\0')
        document.id = options->document ? options->document : name;

    engram_merge m;
    engram_status st = engram_merge_begin(&m, memory, parcel, options, err);
    if (st == ENGRAM_OK) st = engram_foreign_put(&m, &document, err);
    st = engram_merge_end(&m, st, err);
    if (st == ENGRAM_OK && *document.text == '\0')
        engram_note(memory, "The file has no text. `similar` compares its fingerprint only with "
                            "others of the same format and model.");
    return st;
}

static engram_status pool(engram_engine *engine, engram_mean_keys *out, engram_error *err)
{
    const engram_tap *tap = &engine->prints.recipe.tap;
    const engram_buffer *text = &out->document.text;
    size_t limit = engram_min(MAX_TOKENS, engine->max_tokens);
    engram_buffer tokens = {0};
    engram_context *context = NULL;
    engram_model_begin(engine->model, &tokens);
    engram_model_tokenise(engine->model, engram_buffer_text(text), text->size, limit, &tokens);
    if (engram_n_tokens(&tokens) > limit)
        engram_note(engine->memory, "The fingerprint is of the first %zu tokens.", limit);
    engram_run run = {tokens.data, out->n_tokens = engram_min(engram_n_tokens(&tokens), limit)};

    float *keys = engram_buffer_extend(&out->keys, tap->width * sizeof *keys);
    engram_status st = keys && !tokens.failed ? ENGRAM_OK : engram_fail_nomem(err);
    if (st == ENGRAM_OK && text->size == 0)
        st = engram_fail(err, ENGRAM_ERR_INVALID, "the document's text is empty");
    if (st == ENGRAM_OK)
        st = engram_need_context(engine, ENGRAM_FOR_READING,
                                 engram_max(run.n_tokens, ENGRAM_MAX_BATCH), &context, err);
    if (st == ENGRAM_OK) {
        const size_t bounds[] = {0, run.n_tokens};
        engram_context_clear(context, 0);
        st = engram_context_pool(context, run, (engram_spans){bounds, 1}, tap, keys, err);
    }
    engram_buffer_free(&tokens);
    return st;
}

static engram_status take_means(engram *memory, const engram_export_options *options,
                                engram_mean_keys *out, engram_error *err)
{
    *out = (engram_mean_keys){0};
    struct tm now;
    strftime(out->created, sizeof out->created, "%Y-%m-%dT%H:%M:%S",
             gmtime_r(&(time_t){time(NULL)}, &now));
    engram_print_kind kind;
    engram_engine *engine = NULL;
    engram_status st = engram_outgoing_get(memory, options, &out->document, err);
    if (st == ENGRAM_OK) st = engram_print_kind_parse("fourier", &kind, err);
    if (st == ENGRAM_OK) st = engram_find_searcher(memory, &engine, err);
    if (st == ENGRAM_OK) st = engram_prints_plan(engine, &kind, err);
    out->engine = engine;
    return st == ENGRAM_OK ? pool(engine, out, err) : st;
}

engram_status engram_foreign_export(engram *memory, const engram_export_options *options,
                                    engram_spelling_fn *spell, engram_draft *out, engram_error *err)
{
    engram_mean_keys means;
    engram_buffer bytes = {0};
    engram_status st = take_means(memory, options, &means, err);
    if (st == ENGRAM_OK) st = spell(&means, &bytes, err);
    if (st == ENGRAM_OK) st = engram_draft_put(out, bytes.data, bytes.size, err);
    engram_outgoing_free(&means.document);
    engram_buffer_free(&means.keys);
    engram_buffer_free(&bytes);
    return st;
}
