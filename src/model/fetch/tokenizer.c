#include "model/fetch/tokenizer.h"

#include "model/fetch/fields.h"
#include "model/fetch/pretokenizer.h"
#include "model/fetch/vocabulary.h"

enum { BOS, EOS, UNKNOWN, PADDING, N_ROLES };

static const struct {
    const char *in_settings, *in_config, *in_gguf;
} roles[N_ROLES] = {
    [BOS] = {"bos_token", "bos_token_id", "tokenizer.ggml.bos_token_id"},
    [EOS] = {"eos_token", "eos_token_id", "tokenizer.ggml.eos_token_id"},
    [UNKNOWN] = {"unk_token", "unk_token_id", "tokenizer.ggml.unknown_token_id"},
    [PADDING] = {"pad_token", "pad_token_id", "tokenizer.ggml.padding_token_id"},
};

typedef struct {
    int64_t ids[N_ROLES]; /* -1 where there is none */
    bool add_bos, add_eos;
} specials;

static int64_t find_role(const engram_tokenizer_source *source, const struct gguf_context *gguf,
                         size_t role)
{
    const json_t *named = json_object_get(source->settings, roles[role].in_settings);
    int64_t id = engram_vocabulary_find(
        gguf, json_is_object(named) ? json_object_get(named, "content") : named);
    if (id >= 0) return id;

    const json_t *number = json_object_get(source->config, roles[role].in_config);
    if (json_is_array(number)) number = json_array_get(number, 0);
    id = json_is_integer(number) ? json_integer_value(number) : -1;
    return id >= 0 && id < source->n_vocab ? id : -1;
}

static bool is_token(const struct gguf_context *gguf, const json_t *piece, int64_t id)
{
    const json_t *text = json_object_get(json_object_get(piece, "SpecialToken"), "id");
    return id >= 0 && engram_vocabulary_find(gguf, text) == id;
}

/* GGUF can ask for a BOS before the text and an EOS after it, and nothing else. */
static bool read_processor(const json_t *processor, const struct gguf_context *gguf, specials *s)
{
    if (engram_setting_is(processor, "type", "ByteLevel"))
        return true; /* it only adjusts offsets */
    if (!engram_setting_is(processor, "type", "TemplateProcessing")) return false;

    const json_t *pieces = json_object_get(processor, "single");
    size_t i = 0;
    s->add_bos = is_token(gguf, json_array_get(pieces, i), s->ids[BOS]);
    if (s->add_bos) i++;
    if (!json_object_get(json_array_get(pieces, i++), "Sequence")) return false;
    s->add_eos = is_token(gguf, json_array_get(pieces, i), s->ids[EOS]);
    if (s->add_eos) i++;
    return i == json_array_size(pieces);
}

/* Finds out which tokens go around every text. The post-processor has the last word. */
static bool read_framing(const engram_tokenizer_source *source, const struct gguf_context *gguf,
                         specials *s)
{
    const json_t *whole = json_object_get(source->tokenizer, "post_processor");
    const json_t *steps = json_object_get(whole, "processors");
    if (!json_is_object(whole)) {
        s->add_bos = json_is_true(json_object_get(source->settings, "add_bos_token"));
        s->add_eos = json_is_true(json_object_get(source->settings, "add_eos_token"));
        return !s->add_bos || s->ids[BOS] >= 0;
    }
    if (!steps) return read_processor(whole, gguf, s);
    for (size_t i = 0; i < json_array_size(steps); i++)
        if (!read_processor(json_array_get(steps, i), gguf, s)) return false;
    return true;
}

static engram_status describe_specials(const engram_tokenizer_source *source,
                                       struct gguf_context *gguf, engram_error *err)
{
    specials s = {0};
    for (size_t role = 0; role < N_ROLES; role++) {
        s.ids[role] = find_role(source, gguf, role);
        if (s.ids[role] >= 0) gguf_set_val_u32(gguf, roles[role].in_gguf, (uint32_t)s.ids[role]);
    }
    /* Left to itself, llama.cpp would end every answer at token 11. */
    if (s.ids[EOS] < 0)
        return engram_fail(err, ENGRAM_ERR_UNSUPPORTED, "cannot convert without an eos_token");
    if (!read_framing(source, gguf, &s))
        return engram_fail(
            err, ENGRAM_ERR_UNSUPPORTED,
            "cannot convert a tokenizer that adds tokens other than its BOS and EOS");
    gguf_set_val_bool(gguf, "tokenizer.ggml.add_bos_token", s.add_bos);
    gguf_set_val_bool(gguf, "tokenizer.ggml.add_eos_token", s.add_eos);
    return ENGRAM_OK;
}

/* There is one template, or a list of named ones, or none for a model that does not chat. */
static const char *find_template(const json_t *settings)
{
    const json_t *templates = json_object_get(settings, "chat_template");
    for (size_t i = 0; i < json_array_size(templates); i++) {
        const json_t *entry = json_array_get(templates, i);
        if (engram_setting_is(entry, "name", "default"))
            return json_string_value(json_object_get(entry, "template"));
    }
    return json_string_value(templates);
}

engram_status engram_tokenizer_describe(const engram_tokenizer_source *source,
                                        struct gguf_context *gguf, engram_error *err)
{
    const char *scheme = NULL, *template = find_template(source->settings);
    engram_status st = engram_pretokenizer_identify(source->tokenizer, &scheme, err);
    if (st != ENGRAM_OK) return st;
    gguf_set_val_str(gguf, "tokenizer.ggml.model", "gpt2");
    gguf_set_val_str(gguf, "tokenizer.ggml.pre", scheme);
    gguf_set_val_bool(gguf, "tokenizer.ggml.add_space_prefix", false);
    if (template) gguf_set_val_str(gguf, "tokenizer.chat_template", template);

    st = engram_vocabulary_describe_bpe(source->tokenizer, source->n_vocab, gguf, err);
    return st == ENGRAM_OK ? describe_specials(source, gguf, err) : st;
}
