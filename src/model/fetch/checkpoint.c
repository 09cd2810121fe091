#include "model/fetch/checkpoint.h"

#include "base/file.h"
#include "base/json.h"
#include "model/fetch/convert.h"

#include <stdlib.h>
#include <string.h>

#define WEIGHTS "model.safetensors"
#define INDEX WEIGHTS ".index.json"
#define MODULES "modules.json"
#define SETTINGS "tokenizer_config.json"

enum { MAX_SHARDS = 512 };

typedef struct {
    engram_hub *hub;
    engram_buffer bytes; /* of the small file in hand */
    const engram_hub_file *files[MAX_SHARDS];
    engram_shard shards[MAX_SHARDS];
    size_t n_shards;
} checkpoint;

static const engram_hub_file *find(const checkpoint *c, const char *path)
{
    return engram_listing_find(engram_hub_listing(c->hub), path);
}

static engram_status read_json(checkpoint *c, const char *path, json_t **out, engram_error *err)
{
    const engram_hub_file *file = find(c, path);
    if (!file) return engram_fail(err, ENGRAM_ERR_UNSUPPORTED, "cannot convert without %s", path);
    engram_status st = engram_hub_read(c->hub, file, &c->bytes, err);
    if (st != ENGRAM_OK) return st;
    /* Transformers writes "no limit" there as a whole number of 31 digits. */
    size_t flags = strcmp(path, SETTINGS) == 0 ? JSON_DECODE_INT_AS_REAL : 0;
    json_error_t syntax;
    *out = engram_json_load(engram_buffer_text(&c->bytes), c->bytes.size, flags, &syntax);
    if (*out) return ENGRAM_OK;
    if (errno == ENOMEM) return engram_fail_nomem(err);
    return engram_fail(err, ENGRAM_ERR_INVALID, "%s:%d: %s", path, syntax.line, syntax.text);
}

/* A template in a file of its own overrides the one among the tokenizer's settings. */
static engram_status read_template(checkpoint *c, json_t *settings, engram_error *err)
{
    const engram_hub_file *file = find(c, "chat_template.jinja");
    if (!file) return ENGRAM_OK;
    engram_status st = engram_hub_read(c->hub, file, &c->bytes, err);
    if (st != ENGRAM_OK) return st;
    const char *text = engram_buffer_text(&c->bytes);
    if (strlen(text) == c->bytes.size &&
        json_object_set_new(settings, "chat_template", json_string(text)) == 0)
        return ENGRAM_OK;
    return engram_fail(err, ENGRAM_ERR_INVALID, "%s: not a template in UTF-8", file->path);
}

static engram_status read_optional(checkpoint *c, const char *path, json_t **out, engram_error *err)
{
    return find(c, path) ? read_json(c, path, out, err) : ENGRAM_OK;
}

static engram_status read_modules(checkpoint *c, engram_converter *converter,
                                  const json_t *tokenizer_settings, engram_error *err)
{
    json_t *modules = NULL, *pooling = NULL, *encoder = NULL, *whole = NULL;
    char *path = NULL;
    engram_status st = read_optional(c, MODULES, &modules, err);
    if (st == ENGRAM_OK) st = engram_modules_find_pooling(modules, &path, err);
    if (st == ENGRAM_OK) st = read_json(c, path, &pooling, err);
    if (st == ENGRAM_OK) st = read_optional(c, "sentence_bert_config.json", &encoder, err);
    if (st == ENGRAM_OK) st = read_optional(c, "config_sentence_transformers.json", &whole, err);
    engram_modules_source source = {pooling, encoder, whole, tokenizer_settings};
    if (st == ENGRAM_OK) st = engram_converter_set_modules(converter, &source, err);
    free(path);
    json_decref(whole);
    json_decref(encoder);
    json_decref(pooling);
    json_decref(modules);
    return st;
}

static engram_status read_tokenizer(checkpoint *c, engram_converter *converter, engram_error *err)
{
    json_t *tokenizer = NULL, *settings = NULL;
    engram_status st = read_json(c, "tokenizer.json", &tokenizer, err);
    if (st == ENGRAM_OK) st = read_json(c, SETTINGS, &settings, err);
    if (st == ENGRAM_OK) st = read_template(c, settings, err);
    if (st == ENGRAM_OK) st = engram_converter_set_tokenizer(converter, tokenizer, settings, err);
    if (st == ENGRAM_OK && engram_converter_needs_modules(converter))
        st = read_modules(c, converter, settings, err);
    json_decref(settings);
    json_decref(tokenizer);
    return st;
}

static engram_status add_shard(checkpoint *c, const char *path, engram_error *err)
{
    for (size_t i = 0; path && i < c->n_shards; i++)
        if (strcmp(c->files[i]->path, path) == 0) return ENGRAM_OK;
    const engram_hub_file *file = path ? find(c, path) : NULL;
    if (!file)
        return engram_fail(err, ENGRAM_ERR_INVALID,
                           INDEX " names a file that the repository lacks");
    if (c->n_shards == MAX_SHARDS)
        return engram_fail(err, ENGRAM_ERR_LIMIT, INDEX " names over %d files", MAX_SHARDS);
    c->files[c->n_shards++] = file;
    return ENGRAM_OK;
}

static engram_status list_shards(checkpoint *c, engram_error *err)
{
    if (find(c, WEIGHTS)) return add_shard(c, WEIGHTS, err);
    if (!find(c, INDEX))
        return engram_fail(err, ENGRAM_ERR_UNSUPPORTED, "it has neither a GGUF model nor " WEIGHTS);

    json_t *index = NULL;
    engram_status st = read_json(c, INDEX, &index, err);
    json_t *map = json_object_get(index, "weight_map");
    for (void *i = json_object_iter(map); st == ENGRAM_OK && i; i = json_object_iter_next(map, i))
        st = add_shard(c, json_string_value(json_object_iter_value(i)), err);
    json_decref(index);
    return st;
}

static engram_status parse_header(checkpoint *c, size_t i, const void *bytes, size_t n,
                                  engram_error *err)
{
    engram_safetensors_free(&c->shards[i].header);
    engram_status st =
        engram_safetensors_parse(bytes, n, c->files[i]->size, &c->shards[i].header, err);
    if (st != ENGRAM_OK) engram_error_prefix(err, "%s", c->files[i]->path);
    return st;
}

static engram_status peek_shard(checkpoint *c, size_t i, engram_error *err)
{
    const engram_hub_file *file = c->files[i];
    engram_buffer *bytes = &c->bytes;
    size_t n = ENGRAM_SAFETENSORS_PREFIX;
    engram_status st = engram_hub_peek(c->hub, file, n, bytes, err);
    if (st == ENGRAM_OK &&
        engram_safetensors_header_size(bytes->data, bytes->size, file->size, &n, NULL) == ENGRAM_OK)
        st = engram_hub_peek(c->hub, file, n, bytes, err);
    return st == ENGRAM_OK ? parse_header(c, i, bytes->data, bytes->size, err) : st;
}

/* The header is read again, since only now has a checksum vouched for it. */
static engram_status download_shard(checkpoint *c, size_t i, const char *folder, engram_error *err)
{
    engram_mapping file = {0};
    engram_status st = engram_hub_download(c->hub, c->files[i], folder, &c->shards[i].path, err);
    if (st == ENGRAM_OK) st = engram_file_map(c->shards[i].path, &file, err);
    if (st == ENGRAM_OK) st = parse_header(c, i, file.bytes, file.size, err);
    engram_file_unmap(&file);
    return st;
}

/* Makes a converter if the model is one that it can convert. The cheapest checks come first. */
static engram_status examine(checkpoint *c, const engram_model_name *name, engram_converter **out,
                             engram_error *err)
{
    json_t *config = NULL;
    const char *title = strchr(name->repo, '/') + 1;
    engram_status st = list_shards(c, err);
    if (st == ENGRAM_OK) st = read_json(c, "config.json", &config, err);
    if (st == ENGRAM_OK) st = engram_converter_new(title, name->quant, config, out, err);
    if (st == ENGRAM_OK) st = read_tokenizer(c, *out, err);
    for (size_t i = 0; st == ENGRAM_OK && i < c->n_shards; i++) st = peek_shard(c, i, err);
    if (st == ENGRAM_OK) st = engram_converter_check(*out, c->shards, c->n_shards, err);
    json_decref(config);
    return st;
}

static void checkpoint_free(checkpoint *c)
{
    for (size_t i = 0; i < c->n_shards; i++) {
        engram_safetensors_free(&c->shards[i].header);
        free(c->shards[i].path);
    }
    engram_buffer_free(&c->bytes);
    free(c);
}

engram_status engram_checkpoint_default_quant(engram_hub *hub, const char **quant,
                                              engram_error *err)
{
    checkpoint *c = calloc(1, sizeof *c);
    if (!c) return engram_fail_nomem(err);
    c->hub = hub;

    json_t *config = NULL;
    /* Only an embedder departs from the rule, so other models are spared the request. */
    engram_status st = find(c, MODULES) ? read_optional(c, "config.json", &config, err) : ENGRAM_OK;
    *quant = engram_converter_default_quant(config);
    json_decref(config);
    checkpoint_free(c);
    return st;
}

engram_status engram_checkpoint_convert(engram_hub *hub, const engram_model_name *name,
                                        const char *folder, const char *path,
                                        const engram_observer *observer, engram_error *err)
{
    checkpoint *c = calloc(1, sizeof *c);
    if (!c) return engram_fail_nomem(err);
    c->hub = hub;

    engram_converter *converter = NULL;
    engram_status st = examine(c, name, &converter, err);
    for (size_t i = 0; st == ENGRAM_OK && i < c->n_shards; i++)
        st = download_shard(c, i, folder, err);
    if (st == ENGRAM_OK)
        st = engram_converter_write(converter, c->shards, c->n_shards, path, observer, err);
    engram_converter_free(converter);
    checkpoint_free(c);
    return st;
}
