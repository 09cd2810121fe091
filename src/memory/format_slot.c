/* llama.cpp's slot and session files, as prefixes. */
#include "memory/formats.h"

#include "base/utf8.h"
#include "exchange/fault.h"
#include "exchange/slot.h"
#include "memory/audit.h"
#include "memory/merge.h"
#include "memory/note.h"
#include "memory/selftest.h"
#include "memory/whole.h"
#include "store/transcripts.h"

static const char *type_name(const engram_image *image, engram_side side)
{
    const engram_type *type = engram_image_type(image, side);
    return type ? type->name : NULL;
}

static engram_status describe(const engram_parcel *parcel, json_t **facts, engram_error *err)
{
    engram_slot slot;
    engram_status st = engram_slot_parse(parcel->bytes, parcel->size, &slot, err);
    const engram_image *image = &slot.image;
    const engram_bank *banks = image->banks;
    if (st == ENGRAM_OK)
        *facts = json_pack(
            "{ss sI ss* sI sI sI sI ss* ss* sI sb}", "kind", slot.is_session ? "session" : "slot",
            "version", (json_int_t)slot.version, "architecture",
            slot.is_session ? slot.architecture : NULL, "tokens", (json_int_t)slot.n_tokens,
            "full_layers", (json_int_t)banks[ENGRAM_FULL].shape.n_layers, "sliding_layers",
            (json_int_t)banks[ENGRAM_WINDOW].shape.n_layers, "recurrent_layers",
            (json_int_t)banks[ENGRAM_RECURRENT].shape.n_layers, "key_type",
            type_name(image, ENGRAM_KEYS), "value_type", type_name(image, ENGRAM_VALUES), "streams",
            (json_int_t)image->dialect.n_streams, "transposed", image->dialect.transposed);
    engram_image_free(&slot.image);
    return st;
}

/* ---- Importing ---- */

typedef struct {
    engram_engine *engine;
    const engram_parcel *parcel;
    engram_slot slot;
    engram_context *context;
    engram_prefix prefix; /* has no chunks unless the KV is trusted */
} arrival;

/* Tokens mean something only to their own model, and its shapes are all that the file shows of it.
 */
static engram_status check_model(arrival *a, engram_error *err)
{
    engram_engine *engine = a->engine;
    const engram_slot *slot = &a->slot;
    engram_status st = engram_need_context(engine, ENGRAM_FOR_PREFILL, 1, &a->context, err);
    if (st == ENGRAM_OK) st = engram_need_resuming(engine, a->context, err);
    if (st != ENGRAM_OK) return st;

    const char *name = engram_buffer_text(&engine->name);
    engram_model_facts facts = engram_model_facts_of(engine->model);
    if (!engram_image_is_akin(&slot->image, engram_context_pattern(a->context)) ||
        (slot->is_session && strcmp(slot->architecture, facts.architecture) != 0))
        return engram_fail(err, ENGRAM_ERR_INVALID,
                           "it was made by another model than %s; name that one with --model",
                           name);
    const engram_token *stray =
        engram_model_first_unknown(engine->model, slot->tokens, slot->n_tokens);
    if (stray)
        return engram_fail_at(err, ENGRAM_ERR_INVALID,
                              (uint64_t)((const uint8_t *)stray - a->parcel->bytes),
                              "%s has no token %d", name, *stray);
    if (slot->n_tokens <= engine->max_tokens) return ENGRAM_OK;
    return engram_fail(err, ENGRAM_ERR_LIMIT, "its %zu tokens are too many for a context of %zu",
                       slot->n_tokens, engine->max_tokens);
}

static engram_status check_type(const arrival *a, engram_error *err)
{
    const engram_image *image = &a->slot.image;
    if (engram_image_is_like(image, engram_context_pattern(a->context))) return ENGRAM_OK;
    const char *keys = type_name(image, ENGRAM_KEYS), *values = type_name(image, ENGRAM_VALUES);
    if (!keys) keys = "unknown";
    return engram_fail(err, ENGRAM_ERR_INVALID,
                       "its keys are %s and its values %s, which is not the --cache-type", keys,
                       values ? values : keys);
}

static engram_status take_kv(arrival *a, engram_audit *audit, engram_error *err)
{
    engram_run tokens = {a->slot.tokens, a->slot.n_tokens};
    engram_status st = check_type(a, err);
    if (st == ENGRAM_OK) st = engram_whole_context(a->engine, tokens.n_tokens, &a->context, err);
    if (st == ENGRAM_OK) st = engram_prefix_start(&a->prefix, a->context, tokens, 0, err);
    if (st == ENGRAM_OK) st = engram_prefix_cut_all(&a->prefix, a->context, &a->slot.image, err);
    if (st == ENGRAM_OK) st = engram_audit_prefix(a->engine, a->context, &a->prefix, audit, err);
    if (st == ENGRAM_ERR_INVALID) engram_error_prefix(err, "--trust-kv cannot be heeded");
    return st;
}

/* What the store already has for the same tokens is its own, and stays. */
static engram_status put_part(const engram_merge *m, engram_engine *engine, engram_held *part,
                              engram_error *err)
{
    engram_store *store = m->memory->store;
    if (engram_store_has_kv(store, &part->entry.key))
        return engram_store_use_kv(store, &part->entry, err);
    engram_status st = engram_held_put(engine, part, err);
    return st == ENGRAM_OK ? engram_store_trust(store, &part->entry.key, m->origin.path, err) : st;
}

static void transcribe(const arrival *a, engram_buffer *text)
{
    for (size_t i = 0; i < a->slot.n_tokens; i++)
        engram_model_transcribe(a->engine->model, a->slot.tokens[i], text);
    /* A token can be any byte. */
    for (char *c = text->data; c && c < (char *)text->data + text->size; c++)
        if ((unsigned char)*c < ' ' && *c != '\n' && *c != '\t') *c = ' ';
    engram_utf8_scrub(text->data, text->size);
}

static engram_status store(arrival *a, const engram_import_options *options, int64_t *id,
                           engram_error *err)
{
    engram *memory = a->engine->memory;
    engram_digest vocabulary = engram_model_vocabulary(a->engine->model);
    engram_buffer text = {0};
    transcribe(a, &text);
    engram_source_document document = {
        options->document ? options->document : a->parcel->origin.data, "", "{\"format\":\"slot\"}",
        engram_buffer_text(&text), text.size};

    engram_merge m;
    engram_status st = engram_merge_begin(&m, memory, a->parcel, options, err);
    if (st == ENGRAM_OK) st = engram_buffer_status(&text, err);
    if (st == ENGRAM_OK) st = engram_merge_text(&m, &document, id, err);
    if (st == ENGRAM_OK)
        st = engram_store_put_transcript(memory->store, *id, &vocabulary, a->slot.tokens,
                                         a->slot.n_tokens, err);
    for (size_t i = 0; st == ENGRAM_OK && i < a->prefix.held.n; i++) {
        engram_held *part = &a->prefix.held.items[i];
        part->entry.document = *id;
        if (part->made.size > 0) st = put_part(&m, a->engine, part, err);
    }
    engram_buffer_free(&text);
    return engram_merge_end(&m, st, err);
}

static engram_status import(engram *memory, const engram_parcel *parcel,
                            const engram_import_options *options, engram_error *err)
{
    arrival a = {&memory->engine, parcel};
    engram_audit audit = {0};
    int64_t id = 0;
    engram_status st = engram_slot_parse(parcel->bytes, parcel->size, &a.slot, err);
    if (st == ENGRAM_OK) st = check_model(&a, err);
    if (st == ENGRAM_OK && options->trust_kv) st = take_kv(&a, &audit, err);
    if (st == ENGRAM_OK) st = store(&a, options, &id, err);

    if (st == ENGRAM_OK && options->trust_kv) {
        engram_note(memory, "Took the KV of a prefix of %zu tokens, after checking that of %zu.%s",
                    a.slot.n_tokens, audit.n_tokens,
                    audit.snapshot_is_taken ? " Its window or recurrent state is unchecked." : "");
    } else if (st == ENGRAM_OK) {
        engram_note(memory, "Took %zu tokens, to be read again, and left their KV; see --trust-kv.",
                    a.slot.n_tokens);
        engram_buffer_put(&memory->unread_prefixes, &id, sizeof id);
    }
    engram_prefix_free(&a.prefix);
    engram_image_free(&a.slot.image);
    engram_drop_context(a.engine, ENGRAM_FOR_PREFILL);
    return st;
}

/* ---- Exporting ---- */

static engram_status check_dialect(const engram *memory, uint32_t version,
                                   const engram_export_options *o, engram_error *err)
{
    const engram_type *type = memory->settings.cache_type;
    if (version < ENGRAM_OLDEST_SLOT || version > ENGRAM_NEWEST_SLOT)
        return engram_fail(err, ENGRAM_ERR_INVALID, "a slot's version is %d or %d",
                           ENGRAM_OLDEST_SLOT, ENGRAM_NEWEST_SLOT);
    if (o->n_streams > ENGRAM_MAX_STREAMS)
        return engram_fail(err, ENGRAM_ERR_LIMIT, "a slot has at most %d streams",
                           ENGRAM_MAX_STREAMS);
    if (o->transposed && type && type->block > 1)
        return engram_fail(err, ENGRAM_ERR_INVALID, "a cache of %s cannot be transposed",
                           type->name);
    return ENGRAM_OK;
}

/* llama-server starts again from nothing unless it has a cell from before the window. */
enum { N_BLANK = 1 };

static engram_status export(engram *memory, const engram_export_options *options, engram_draft *out,
                            engram_error *err)
{
    uint32_t version = options->slot_version ? options->slot_version : ENGRAM_NEWEST_SLOT;
    engram_buffer tokens = {0}, header = {0};
    engram_context *context = NULL;
    engram_prefix prefix = {0};
    engram_image image = {0};
    engram_status st = check_dialect(memory, version, options, err);
    if (st == ENGRAM_OK)
        st = engram_whole_obtain(&memory->engine, options->document, options->space, &tokens,
                                 &context, &prefix, err);
    if (st == ENGRAM_OK) {
        size_t extra = engram_context_pattern(context)->dialect.cell_extra;
        engram_dialect dialect = {options->n_streams ? options->n_streams : 1,
                                  engram_slot_cell_extra(version, extra), options->transposed};
        engram_drop_context(&memory->engine, ENGRAM_FOR_PREFILL);
        st = engram_prefix_join(&prefix, prefix.n_chunks, dialect, N_BLANK, memory->n_threads,
                                &image, err);
    }
    engram_slot_put_header(&header, version, tokens.data, engram_n_tokens(&tokens));
    if (st == ENGRAM_OK) st = engram_buffer_status(&header, err);
    if (st == ENGRAM_OK) st = engram_draft_put(out, header.data, header.size, err);
    if (st == ENGRAM_OK)
        st = engram_draft_put(out, image.bytes + ENGRAM_IMAGE_HEADER_SIZE,
                              image.size - ENGRAM_IMAGE_HEADER_SIZE, err);
    memory->tally.n_exported = 1;
    engram_image_free(&image);
    engram_prefix_free(&prefix);
    engram_buffer_free(&header);
    engram_buffer_free(&tokens);
    return st;
}

const engram_file_format engram_format_slot = {
    .name = "slot",
    .options = ENGRAM_NEEDS_DOCUMENT | ENGRAM_TAKES_DIALECT,
    .recognise = engram_slot_recognise,
    .describe = describe,
    .import = import,
    .export = export,
};
