/* The format "certificate". */
#include "base/json.h"
#include "exchange/certificate.h"
#include "exchange/fault.h"
#include "memory/merge.h"
#include "memory/note.h"
#include "memory/outgoing.h"
#include "memory/printing.h"

#include <stdio.h>

static engram_status parse(const engram_parcel *parcel, engram_certificate *c, engram_error *err)
{
    engram_status st = engram_certificate_parse(parcel->bytes, parcel->size, c, err);
    if (st != ENGRAM_OK) return st;
    engram_print_kind kind;
    engram_buffer metadata = {0};
    const char *field = c->metadata;
    st = engram_metadata_normalise(field, &metadata, err);
    if (st == ENGRAM_OK) st = engram_print_kind_parse(field = c->kind, &kind, err);
    if (st != ENGRAM_OK) engram_error_at(err, (uint64_t)((const uint8_t *)field - parcel->bytes));
    engram_buffer_free(&metadata);
    return st;
}

static engram_status describe(const engram_parcel *parcel, json_t **facts, engram_error *err)
{
    engram_certificate c;
    engram_status st = parse(parcel, &c, err);
    if (st != ENGRAM_OK) return st;
    engram_hex space = engram_digest_hex(&c.space);
    *facts = json_pack("{si ss ss so* ss ss ss sI ss}", "version", 1, "id", c.id, "title", c.title,
                       "metadata", engram_json_load_string(c.metadata, 0), "model", c.model,
                       "identity", space.text, "kind", c.kind, "dimensions", (json_int_t)c.dim,
                       "type", c.int8 ? "int8" : "f16");
    return ENGRAM_OK;
}

static engram_status import(engram *memory, const engram_parcel *parcel,
                            const engram_import_options *options, engram_error *err)
{
    engram_certificate c;
    engram_print_kind kind;
    engram_status st = parse(parcel, &c, err);
    if (st == ENGRAM_OK) st = engram_print_kind_parse(c.kind, &kind, err);
    if (st != ENGRAM_OK) return st;
    engram_printer printer = {.space = c.space, .dim = c.dim};
    snprintf(printer.kind, sizeof printer.kind, "%s", kind.name);
    snprintf(printer.model, sizeof printer.model, "%s", c.model);

    engram_merge m;
    engram_source_document document = {options->document ? options->document : c.id, c.title,
                                       c.metadata, ""};
    st = engram_merge_begin(&m, memory, parcel, options, err);
    if (st == ENGRAM_OK) st = engram_merge_print(&m, &document, &printer, c.fingerprint, err);
    return engram_merge_end(&m, st, err);
}

typedef struct {
    const engram_printer *printer;
    engram_certificate *certificate;
    size_t n;
} averager;

static engram_status add_print(const engram_stored_print *print, void *user, engram_error *err)
{
    averager *a = user;
    engram_vector_space space = engram_printer_space(a->printer);
    float vector[ENGRAM_CERTIFICATE_MAX];
    if (print->printer != a->printer->id)
        return engram_fail(err, ENGRAM_ERR_NOT_FOUND,
                           "%s lacks %s fingerprints from %s: run `engram read`",
                           a->certificate->id, a->printer->kind, a->printer->model);
    engram_status st =
        engram_vector_decode(&space, &print->digest, print->vector, print->size, vector, err);
    if (st != ENGRAM_OK) return st;
    float *mean = a->certificate->fingerprint, share = 1 / (float)++a->n;
    for (size_t i = 0; i < space.dim; i++) mean[i] += share * (vector[i] - mean[i]);
    return ENGRAM_OK;
}

static bool fits(const engram_certificate *c)
{
    return engram_certificate_size(c) <= ENGRAM_CERTIFICATE_MAX;
}

/* Precision goes first, since the store has only a byte of each number anyway. */
static engram_status make_fit(engram *memory, engram_certificate *c, engram_error *err)
{
    engram_certificate least = *c;
    least.int8 = true;
    least.title = "";
    least.metadata = "{}";
    if (!fits(&least))
        return engram_fail(err, ENGRAM_ERR_LIMIT,
                           "a fingerprint of %zu numbers and an id of %zu bytes pass a "
                           "certificate's limit of %d bytes; --fingerprints has no limit",
                           c->dim, strlen(c->id), ENGRAM_CERTIFICATE_MAX);
    if (!fits(c) && !c->int8) engram_note(memory, "The fingerprint is int8: f16 would not fit.");
    c->int8 |= !fits(c);
    least.title = c->title;
    if (!fits(&least)) {
        engram_warn(&memory->observer, "the title does not fit in a certificate, and is left out");
        c->title = "";
    }
    if (!fits(c)) {
        engram_warn(&memory->observer,
                    "the metadata does not fit in a certificate, and is left out");
        c->metadata = "{}";
    }
    return ENGRAM_OK;
}

static engram_status certify(engram *memory, const engram_outgoing *d,
                             const engram_printer *printer, bool int8, engram_buffer *out,
                             engram_error *err)
{
    char model[64];
    engram_copy_fitting(model, sizeof model, engram_public_name(printer->model));
    engram_certificate c = {printer->space,
                            d->name.data,
                            engram_buffer_text(&d->title),
                            d->metadata.data,
                            model,
                            printer->kind,
                            int8,
                            printer->dim};
    engram_print_scope scope = {printer->kind, NULL, d->id};
    engram_status st = make_fit(memory, &c, err);
    if (st == ENGRAM_OK)
        st = engram_store_each_print(memory->store, &scope, add_print, &(averager){printer, &c},
                                     err);
    return st == ENGRAM_OK ? engram_certificate_write(&c, out, err) : st;
}

static engram_status export(engram *memory, const engram_export_options *options, engram_draft *out,
                            engram_error *err)
{
    engram_outgoing document;
    engram_printers all = {0};
    engram_buffer bytes = {0};
    engram_status st = engram_outgoing_get(memory, options, &document, err);
    if (st == ENGRAM_OK) st = engram_find_printers(memory, false, &all, err);
    if (st == ENGRAM_OK) st = certify(memory, &document, all.target, options->int8, &bytes, err);
    if (st == ENGRAM_OK) st = engram_draft_put(out, bytes.data, bytes.size, err);
    engram_buffer_free(&bytes);
    engram_buffer_free(&all.printers);
    engram_outgoing_free(&document);
    return st;
}

const engram_file_format engram_format_certificate = {
    .name = "certificate",
    .options = ENGRAM_NEEDS_DOCUMENT | ENGRAM_TAKES_INT8,
    .recognise = engram_certificate_recognise,
    .describe = describe,
    .import = import,
    .export = export,
};
