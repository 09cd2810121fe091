#include "model/fetch/convert.h"

#include "base/file.h"
#include "model/fetch/architecture.h"
#include "model/fetch/weights.h"

#include <fcntl.h>
#include <llama.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

typedef struct {
    enum ggml_type type;
    enum llama_ftype file_type;
} format;

/* Those that use one type throughout. The K-quants are recipes that mix types by layer. */
static const format formats[] = {
    {GGML_TYPE_Q8_0, LLAMA_FTYPE_MOSTLY_Q8_0}, {GGML_TYPE_Q5_1, LLAMA_FTYPE_MOSTLY_Q5_1},
    {GGML_TYPE_Q5_0, LLAMA_FTYPE_MOSTLY_Q5_0}, {GGML_TYPE_Q4_1, LLAMA_FTYPE_MOSTLY_Q4_1},
    {GGML_TYPE_Q4_0, LLAMA_FTYPE_MOSTLY_Q4_0}, {GGML_TYPE_F16, LLAMA_FTYPE_MOSTLY_F16},
    {GGML_TYPE_BF16, LLAMA_FTYPE_MOSTLY_BF16}, {GGML_TYPE_F32, LLAMA_FTYPE_ALL_F32},
};

struct engram_converter {
    const engram_architecture *architecture;
    format format;
    json_t *config_json;
    engram_config config;
    struct gguf_context *metadata;
};

static engram_status find_architecture(const json_t *config, const engram_architecture **out,
                                       engram_error *err)
{
    static const engram_architecture *const all[] = {&engram_architecture_llama,
                                                     &engram_architecture_bert, NULL};
    const char *type = engram_setting_text(config, "model_type", "unknown");
    const char *class =
        json_string_value(json_array_get(engram_setting(config, "architectures"), 0));
    for (size_t i = 0; all[i]; i++) {
        *out = all[i];
        if (strcmp(type, all[i]->name) == 0 && (!class || strcasecmp(class, all[i]->class) == 0))
            return ENGRAM_OK;
    }
    return engram_fail(
        err, ENGRAM_ERR_UNSUPPORTED,
        "cannot convert the architecture %s, only Llama and BERT embedders; look for a "
        "repository that has this model as GGUF",
        class ? class : type);
}

static engram_status find_format(const char *quant, format *out, engram_error *err)
{
    for (size_t i = 0; i < ENGRAM_COUNT(formats); i++) {
        *out = formats[i];
        if (strcmp(quant, ggml_type_name(out->type)) == 0) return ENGRAM_OK;
    }
    engram_buffer offers = {0};
    for (size_t i = 0; i < ENGRAM_COUNT(formats); i++)
        engram_buffer_printf(&offers, "%s%s", i > 0 ? ", " : "", ggml_type_name(formats[i].type));
    engram_error_set(err, ENGRAM_ERR_UNSUPPORTED, "cannot convert to %s; on offer: %s", quant,
                     engram_buffer_text(&offers));
    engram_buffer_free(&offers);
    return ENGRAM_ERR_UNSUPPORTED;
}

/* q8_0 is close to exact, and the small models that come without a GGUF lose most from fewer bits.
 * An embedder is smaller still: MiniLM is no faster at q8_0, and strays to a cosine of 0.997. */
const char *engram_converter_default_quant(const json_t *config)
{
    const engram_architecture *architecture = NULL;
    bool known = find_architecture(config, &architecture, NULL) == ENGRAM_OK;
    return known && architecture->embeds ? "f16" : "q8_0";
}

engram_status engram_converter_new(const char *title, const char *quant, json_t *config,
                                   engram_converter **out, engram_error *err)
{
    *out = NULL;
    engram_converter *c = calloc(1, sizeof *c);
    if (!c) return engram_fail_nomem(err);
    engram_status st = find_architecture(config, &c->architecture, err);
    if (st == ENGRAM_OK) st = c->architecture->parse(config, &c->config, err);
    if (st == ENGRAM_OK) st = find_format(quant, &c->format, err);
    if (st != ENGRAM_OK) {
        free(c);
        return st;
    }
    c->config_json = json_incref(config);
    c->metadata = gguf_init_empty();
    gguf_set_val_str(c->metadata, "general.architecture", c->architecture->name);
    gguf_set_val_str(c->metadata, "general.type", "model");
    gguf_set_val_str(c->metadata, "general.name", title);
    gguf_set_val_u32(c->metadata, "general.file_type", c->format.file_type);
    gguf_set_val_u32(c->metadata, "general.quantization_version", GGML_QNT_VERSION);
    c->architecture->describe(&c->config, c->metadata);
    *out = c;
    return ENGRAM_OK;
}

void engram_converter_free(engram_converter *converter)
{
    if (!converter) return;
    gguf_free(converter->metadata);
    json_decref(converter->config_json);
    free(converter);
}

engram_status engram_converter_set_tokenizer(engram_converter *converter, const json_t *tokenizer,
                                             const json_t *settings, engram_error *err)
{
    engram_tokenizer_source source = {tokenizer, settings, converter->config_json,
                                      converter->config.n_vocab};
    return converter->architecture->describe_tokenizer(&source, converter->metadata, err);
}

bool engram_converter_needs_modules(const engram_converter *converter)
{
    return converter->architecture->embeds;
}

engram_status engram_converter_set_modules(engram_converter *converter,
                                           const engram_modules_source *source, engram_error *err)
{
    return engram_modules_describe(source, &converter->config, converter->metadata, err);
}

static engram_status make_plan(const engram_converter *c, const engram_shard *shards,
                               size_t n_shards, engram_tensor_plan *out, engram_error *err)
{
    return engram_plan_make(&c->architecture->layout, &c->config, c->format.type, shards, n_shards,
                            out, err);
}

engram_status engram_converter_check(const engram_converter *converter, const engram_shard *shards,
                                     size_t n_shards, engram_error *err)
{
    engram_tensor_plan plan;
    engram_status st = make_plan(converter, shards, n_shards, &plan, err);
    free(plan.tensors);
    return st;
}

/* ---- Writing -------------------------------------------------------------------------------- */

typedef struct {
    const engram_converter *converter;
    engram_tensor_plan plan;
    const engram_observer *observer;
    const char *path;
    int fd;
} writer;

static void declare(struct gguf_context *gguf, const char *name, enum ggml_type type,
                    uint32_t n_rows, uint32_t n_columns)
{
    struct ggml_init_params params = {.mem_size = ggml_tensor_overhead(), .no_alloc = true};
    struct ggml_context *scratch = ggml_init(params);
    gguf_add_tensor(gguf,
                    ggml_set_name(ggml_new_tensor_2d(scratch, type, n_columns, n_rows), name));
    ggml_free(scratch);
}

/* ggml lays out the header only. Its writer for whole files wants all tensors in memory. */
static engram_status write_header(const writer *w, engram_error *err)
{
    const engram_config *config = &w->converter->config;
    struct gguf_context *gguf = gguf_init_empty();
    gguf_set_kv(gguf, w->converter->metadata);
    if (config->has_rope_factors)
        declare(gguf, "rope_freqs.weight", GGML_TYPE_F32, 1, config->head_dim / 2);
    for (size_t i = 0; i < w->plan.n_tensors; i++) {
        const engram_planned_tensor *t = &w->plan.tensors[i];
        declare(gguf, t->name, t->to, t->n_rows, t->n_columns);
    }
    size_t size = gguf_get_meta_size(gguf);
    void *bytes = malloc(size);
    if (bytes) gguf_get_meta_data(gguf, bytes);
    engram_status st =
        bytes ? engram_fd_write(w->fd, w->path, bytes, size, err) : engram_fail_nomem(err);
    free(bytes);
    gguf_free(gguf);
    return st;
}

/* Fills up after a tensor of this size, so that the next one is aligned. */
static engram_status write_padding(const writer *w, size_t size, engram_error *err)
{
    static const uint8_t zeros[GGUF_DEFAULT_ALIGNMENT];
    return engram_fd_write(w->fd, w->path, zeros, GGML_PAD(size, sizeof zeros) - size, err);
}

static engram_status write_rope_factors(const writer *w, engram_error *err)
{
    const engram_config *config = &w->converter->config;
    size_t size = config->has_rope_factors ? config->head_dim / 2 * sizeof(float) : 0;
    engram_status st = engram_fd_write(w->fd, w->path, config->rope_factors, size, err);
    return st == ENGRAM_OK ? write_padding(w, size, err) : st;
}

static engram_status write_weights(const writer *w, engram_error *err)
{
    uint64_t done = 0, total = 0;
    for (size_t i = 0; i < w->plan.n_tensors; i++) total += w->plan.tensors[i].source->size;

    for (size_t i = 0; i < w->plan.n_tensors; i++) {
        const engram_planned_tensor *t = &w->plan.tensors[i];
        engram_progress(w->observer, "converting", "bytes", done, total);
        engram_status st = engram_weights_write(t, w->converter->config.head_dim, w->fd, w->path,
                                                w->observer, err);
        if (st == ENGRAM_OK)
            st = write_padding(w, t->n_rows * ggml_row_size(t->to, t->n_columns), err);
        if (st != ENGRAM_OK) return st;
        done += t->source->size;
    }
    engram_progress(w->observer, "converting", "bytes", total, total);
    return ENGRAM_OK;
}

static engram_status write_file(writer *w, engram_error *err)
{
    w->fd = open(w->path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (w->fd < 0) return engram_fail_errno(err, w->path);
    engram_status st = write_header(w, err);
    if (st == ENGRAM_OK) st = write_rope_factors(w, err);
    if (st == ENGRAM_OK) st = write_weights(w, err);
    if (close(w->fd) != 0 && st == ENGRAM_OK) st = engram_fail_errno(err, w->path);
    if (st != ENGRAM_OK) unlink(w->path);
    return st;
}

engram_status engram_converter_write(const engram_converter *converter, const engram_shard *shards,
                                     size_t n_shards, const char *path,
                                     const engram_observer *observer, engram_error *err)
{
    writer w = {.converter = converter, .observer = observer, .path = path};
    engram_status st = make_plan(converter, shards, n_shards, &w.plan, err);
    if (st == ENGRAM_OK) st = write_file(&w, err);
    free(w.plan.tensors);
    return st;
}
