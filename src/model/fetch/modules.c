#include "model/fetch/modules.h"

#include "base/buffer.h"

#include <llama.h>
#include <string.h>

#define MODE "pooling_mode"
#define PACKAGE "sentence_transformers."

/* A mode has a switch of its own, or lately a name. */
static const struct {
    const char *key, *name;
    enum llama_pooling_type type;
} modes[] = {
    {MODE "_mean_tokens", "mean", LLAMA_POOLING_TYPE_MEAN},
    {MODE "_cls_token", "cls", LLAMA_POOLING_TYPE_CLS},
    {MODE "_lasttoken", "lasttoken", LLAMA_POOLING_TYPE_LAST},
};

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* Classes move about within the package, and keep their names. */
static bool is_class(const char *type, const char *class)
{
    return starts_with(type, PACKAGE) && strcmp(strrchr(type, '.') + 1, class) == 0;
}

engram_status engram_modules_find_pooling(const json_t *modules, char **path, engram_error *err)
{
    /* Embeddings are normalised whether or not the last is there. */
    static const char *const classes[] = {"Transformer", "Pooling", "Normalize"};
    *path = NULL;
    for (size_t i = 0; i < json_array_size(modules); i++) {
        const char *type = engram_setting_text(json_array_get(modules, i), "type", "?");
        if (i >= ENGRAM_COUNT(classes) || !is_class(type, classes[i]))
            return engram_fail(err, ENGRAM_ERR_UNSUPPORTED,
                               "modules.json: cannot convert the module %s", type);
    }
    if (json_array_size(modules) < 2)
        return engram_fail(err, ENGRAM_ERR_UNSUPPORTED,
                           "not a sentence embedder: no modules.json says how to pool its tokens");
    const char *encoder = engram_setting_text(json_array_get(modules, 0), "path", "");
    if (*encoder != '\0')
        return engram_fail(err, ENGRAM_ERR_UNSUPPORTED,
                           "modules.json: cannot convert a model in the folder %s", encoder);

    *path = engram_format("%s/config.json",
                          engram_setting_text(json_array_get(modules, 1), "path", "?"));
    return *path ? ENGRAM_OK : engram_fail_nomem(err);
}

/* The switch or the name of the only mode that is chosen; NULL if there are several, or none. */
static const char *find_mode(const json_t *pooling)
{
    const json_t *named = engram_setting(pooling, MODE);
    if (named)
        return json_string_value(json_array_size(named) == 1 ? json_array_get(named, 0) : named);

    const char *mode = NULL;
    json_t *object = (json_t *)pooling; /* jansson's iterators want to be able to write */
    for (void *i = json_object_iter(object); i; i = json_object_iter_next(object, i)) {
        const char *key = json_object_iter_key(i);
        if (!starts_with(key, MODE) || !json_is_true(json_object_iter_value(i))) continue;
        if (mode) return NULL;
        mode = key;
    }
    return mode;
}

static engram_status describe_pooling(const json_t *pooling, struct gguf_context *gguf,
                                      engram_error *err)
{
    const char *mode = find_mode(pooling);
    if (!mode)
        return engram_fail(err, ENGRAM_ERR_UNSUPPORTED,
                           "cannot convert an embedder without exactly one " MODE);
    for (size_t i = 0; i < ENGRAM_COUNT(modes); i++) {
        if (strcmp(mode, modes[i].key) != 0 && strcmp(mode, modes[i].name) != 0) continue;
        gguf_set_val_u32(gguf, "bert.pooling_type", (uint32_t)modes[i].type);
        return ENGRAM_OK;
    }
    return engram_fail(err, ENGRAM_ERR_UNSUPPORTED,
                       "cannot convert the pooling %s, only mean, cls and lasttoken", mode);
}

/* Without a length of its own, the embedder reads as much as both tokenizer and model allow. */
static engram_status describe_length(const engram_modules_source *source, engram_config *config,
                                     struct gguf_context *gguf, engram_error *err)
{
    double allowed = json_number_value(engram_setting(source->tokenizer, "model_max_length"));
    if (allowed < 1 || allowed > config->n_positions) allowed = config->n_positions;
    engram_fields f = {.object = source->encoder};
    uint32_t n = engram_fields_count(&f, "max_seq_length", (uint32_t)allowed, ENGRAM_MAX_CONTEXT);
    config->n_context = n < config->n_positions ? n : config->n_positions;
    gguf_set_val_u32(gguf, "bert.context_length", config->n_context);
    return engram_fields_status(&f, "sentence_bert_config.json", err);
}

engram_status engram_modules_describe(const engram_modules_source *source, engram_config *config,
                                      struct gguf_context *gguf, engram_error *err)
{
    const char *name = engram_setting_text(source->whole, "default_prompt_name", NULL);
    const char *prompt =
        name ? engram_setting_text(engram_setting(source->whole, "prompts"), name, "") : "";
    if (*prompt != '\0')
        return engram_fail(err, ENGRAM_ERR_UNSUPPORTED,
                           "cannot convert an embedder that puts \"%s\" before every text", prompt);
    if (json_is_true(engram_setting(source->encoder, "do_lower_case")))
        gguf_set_val_bool(gguf, "tokenizer.ggml.normalizer.lowercase", true);

    engram_status st = describe_pooling(source->pooling, gguf, err);
    return st == ENGRAM_OK ? describe_length(source, config, gguf, err) : st;
}
