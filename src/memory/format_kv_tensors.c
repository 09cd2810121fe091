/* The format "engram-kv": that package's safetensors. */
#include "exchange/kv_tensors.h"
#include "memory/foreign.h"
#include "memory/note.h"

static json_t *facts_of(const engram_kv_tensors *f)
{
    static const char *const names[][2] = {
        {"version", "engram_version"},  {"id", "cache_id"},    {"description", "task_description"},
        {"model", "model_id"},          {"agent", "agent_id"}, {"created", "created_at"},
        {"compression", "compression"},
    };
    json_t *facts = json_object();
    bool ok = true;
    for (size_t i = 0; i < ENGRAM_COUNT(names); i++) {
        const char *text = engram_safetensors_metadata(&f->header, names[i][1]);
        ok &= json_object_set_new(facts, names[i][0], json_string(text)) == 0;
    }
    json_t *shape =
        json_pack("{sI sI sI sI sf sf}", "layers", (json_int_t)f->n_layers, "kv_heads",
                  (json_int_t)f->n_heads, "head_size", (json_int_t)f->head_dim, "tokens",
                  (json_int_t)f->n_tokens, "key_rms", f->rms[0], "value_rms", f->rms[1]);
    if (json_object_update_new(facts, shape) == 0 && ok) return facts;
    json_decref(facts);
    return NULL;
}

static engram_status describe(const engram_parcel *parcel, json_t **facts, engram_error *err)
{
    engram_kv_tensors file;
    engram_status st = engram_kv_tensors_parse(parcel->bytes, parcel->size, &file, err);
    if (st == ENGRAM_OK) *facts = facts_of(&file);
    engram_safetensors_free(&file.header);
    return st;
}

static engram_status import(engram *memory, const engram_parcel *parcel,
                            const engram_import_options *options, engram_error *err)
{
    json_t *facts = NULL;
    engram_status st = describe(parcel, &facts, err);
    if (st != ENGRAM_OK || !facts) return st == ENGRAM_OK ? engram_fail_nomem(err) : st;
    engram_foreign document = {
        .id = engram_json_text(facts, "id"),
        .text = engram_json_text(facts, "description"),
        .title = "",
        .metadata = engram_foreign_metadata(facts),
    };
    st = engram_foreign_import(memory, parcel, options, document, err);
    if (st == ENGRAM_OK)
        engram_note(memory, "Carried over its description, as text. Left its KV, which comes "
                            "without the tokens that it was made from.");
    json_decref(document.metadata);
    json_decref(facts);
    return st;
}

const engram_file_format engram_format_kv_tensors = {
    .name = "engram-kv",
    .options = ENGRAM_NEEDS_DOCUMENT,
    .recognise = engram_kv_tensors_recognise,
    .describe = describe,
    .import = import,
};
