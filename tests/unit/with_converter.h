/* For tests that convert a made-up model, and read the result back through ggml. */
#ifndef ENGRAM_TESTS_WITH_CONVERTER_H
#define ENGRAM_TESTS_WITH_CONVERTER_H

#include "support.h"

#include "base/digest.h"
#include "base/half.h"
#include "model/fetch/convert.h"

#include <stdlib.h>
#include <unistd.h>

enum { MAX_SHARDS = 2 };

/* JSON is written here with single quotes. Each field is laid over the usual contents. */
typedef struct {
    const char *config, *tokenizer, *settings;
    const char *pooling, *encoder, *whole; /* for an embedder */
    const char *shapes;                    /* by tensor; null removes one */
    const char *quant, *dtype;
    bool sharded;
    float first_weight; /* of each tensor, unless 0 */
    const engram_observer *observer;
} recipe;

/* Each test program fills this in. */
static const recipe usual;

/* ---- Writing a model ------------------------------------------------------------------------ */

static inline json_t *parse(const char *text)
{
    char *copy = strdup(text);
    require(copy);
    for (char *quote = copy; (quote = strchr(quote, '\''));) *quote = '"';
    json_t *json = json_loads(copy, 0, NULL);
    free(copy);
    require(json);
    return json;
}

static inline json_t *overlay(const char *base, const char *changes)
{
    json_t *json = parse(base ? base : "{}");
    require(json_object_update_new(json, parse(changes ? changes : "{}")) == 0);
    return json;
}

/* Exact in every source type, and different in each row of a head. */
static inline float weight_at(size_t i)
{
    return (float)(i % 251) / 128 - 1;
}

static inline void put_weight(engram_buffer *data, const char *dtype, float value)
{
    uint16_t half = strcmp(dtype, "F16") == 0 ? engram_half_from_float(value)
                                              : (uint16_t)(engram_float_bits(value) >> 16);
    if (strcmp(dtype, "F32") == 0)
        engram_buffer_put_f32(data, value);
    else
        engram_buffer_put(data, &half, sizeof half);
}

/* Appends a tensor's weights, and returns its entry for the header. */
static inline json_t *put_tensor(const recipe *r, json_t *shape, engram_buffer *data)
{
    const char *dtype = r->dtype ? r->dtype : "BF16";
    size_t n = 1, begin = data->size;
    for (size_t i = 0; i < json_array_size(shape); i++)
        n *= (size_t)json_integer_value(json_array_get(shape, i));
    for (size_t i = 0; i < n; i++)
        put_weight(data, dtype, i == 0 && r->first_weight != 0 ? r->first_weight : weight_at(i));
    return json_pack("{s:s, s:O, s:[ii]}", "dtype", dtype, "shape", shape, "data_offsets",
                     (int)begin, (int)data->size);
}

static inline engram_shard write_shard(const char *folder, const recipe *r, size_t index,
                                       size_t n_shards)
{
    json_t *shapes = overlay(usual.shapes, r->shapes), *header = json_object();
    engram_buffer data = {0}, file = {0};
    size_t n = 0;
    for (void *i = json_object_iter(shapes); i; i = json_object_iter_next(shapes, i)) {
        json_t *shape = json_object_iter_value(i);
        if (n++ % n_shards == index && !json_is_null(shape))
            json_object_set_new(header, json_object_iter_key(i), put_tensor(r, shape, &data));
    }
    char *text = json_dumps(header, 0);
    require(text);
    engram_buffer_put_u64(&file, strlen(text));
    engram_buffer_puts(&file, text);
    engram_buffer_put(&file, data.data, data.size);

    const char *name = index == 0 ? "first" : "second";
    test_write(folder, name, file.data, file.size);
    engram_shard shard = {.path = strdup(test_path(folder, name))};
    assert_ok(
        engram_safetensors_parse(file.data, file.size, file.size, &shard.header, &test_error));
    free(text);
    engram_buffer_free(&file);
    engram_buffer_free(&data);
    json_decref(header);
    json_decref(shapes);
    return shard;
}

static inline engram_status set_modules(const recipe *r, const json_t *settings,
                                        engram_converter *converter)
{
    json_t *pooling = overlay(usual.pooling, r->pooling);
    json_t *encoder = overlay(usual.encoder, r->encoder);
    json_t *whole = overlay(usual.whole, r->whole);
    engram_modules_source source = {pooling, encoder, whole, settings};
    engram_status st = engram_converter_set_modules(converter, &source, &test_error);
    json_decref(whole);
    json_decref(encoder);
    json_decref(pooling);
    return st;
}

static inline engram_status prepare(const recipe *r, engram_converter **out)
{
    json_t *config = overlay(usual.config, r->config);
    json_t *tokenizer = overlay(usual.tokenizer, r->tokenizer);
    json_t *settings = overlay(usual.settings, r->settings);
    engram_status st =
        engram_converter_new("tiny", r->quant ? r->quant : "f32", config, out, &test_error);
    if (st == ENGRAM_OK)
        st = engram_converter_set_tokenizer(*out, tokenizer, settings, &test_error);
    if (st == ENGRAM_OK && engram_converter_needs_modules(*out))
        st = set_modules(r, settings, *out);
    json_decref(settings);
    json_decref(tokenizer);
    json_decref(config);
    return st;
}

static inline engram_status convert(const char *folder, recipe r)
{
    engram_shard shards[MAX_SHARDS];
    size_t n = r.sharded ? MAX_SHARDS : 1;
    for (size_t i = 0; i < n; i++) shards[i] = write_shard(folder, &r, i, n);
    engram_converter *converter = NULL;
    engram_status st = prepare(&r, &converter);
    if (st == ENGRAM_OK)
        st = engram_converter_write(converter, shards, n, test_path(folder, "out"), r.observer,
                                    &test_error);
    engram_converter_free(converter);
    for (size_t i = 0; i < n; i++) {
        engram_safetensors_free(&shards[i].header);
        free(shards[i].path);
    }
    return st;
}

/* ---- Reading it back ------------------------------------------------------------------------ */

typedef struct {
    struct gguf_context *gguf;
    struct ggml_context *tensors;
} result;

static inline result converted(const char *folder, recipe r)
{
    assert_ok(convert(folder, r));
    result out = {0};
    out.gguf = gguf_init_from_file(test_path(folder, "out"),
                                   (struct gguf_init_params){.ctx = &out.tensors});
    require(out.gguf);
    return out;
}

static inline void result_free(result r)
{
    gguf_free(r.gguf);
    ggml_free(r.tensors);
}

static inline int64_t key(result r, const char *name)
{
    int64_t id = gguf_find_key(r.gguf, name);
    require(id >= 0);
    return id;
}

static inline const float *floats(result r, const char *name)
{
    const struct ggml_tensor *tensor = ggml_get_tensor(r.tensors, name);
    require(tensor && tensor->type == GGML_TYPE_F32);
    return tensor->data;
}

static inline engram_digest digest_of(const char *folder, recipe r)
{
    engram_digest digest;
    assert_ok(convert(folder, r));
    assert_ok(engram_digest_file(test_path(folder, "out"), "", NULL, &digest, &test_error));
    return digest;
}

typedef struct {
    recipe recipe;
    const char *words;
} refusal;

static inline void assert_refused(const char *folder, const refusal *cases, size_t n,
                                  engram_status status)
{
    for (size_t i = 0; i < n; i++) {
        assert_fails(convert(folder, cases[i].recipe), status, cases[i].words);
        assert_int_not_equal(access(test_path(folder, "out"), F_OK), 0);
    }
}

#endif
