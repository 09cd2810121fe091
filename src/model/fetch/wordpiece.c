/* BERT's tokenizer. Of its settings, llama.cpp can vary only the casing. */
#include "model/fetch/tokenizer.h"

#include "model/fetch/fields.h"
#include "model/fetch/vocabulary.h"

/* Transformers lays the tokenizer's settings over its normalizer's, null ones too. */
static const json_t *normalising(const engram_tokenizer_source *source, const char *in_settings,
                                 const char *in_normalizer)
{
    const json_t *value = json_object_get(source->settings, in_settings);
    if (value) return value;
    return json_object_get(json_object_get(source->tokenizer, "normalizer"), in_normalizer);
}

/* What keeps the tokenizer from being BERT's own, or NULL. */
static const char *find_obstacle(const engram_tokenizer_source *source)
{
    const json_t *model = json_object_get(source->tokenizer, "model");
    const json_t *normalizer = json_object_get(source->tokenizer, "normalizer");
    const json_t *splitter = json_object_get(source->tokenizer, "pre_tokenizer");
    /* Early files do not name the model's type. */
    if (engram_setting(model, "type") && !engram_setting_is(model, "type", "WordPiece"))
        return "is not WordPiece";
    if (!engram_setting_is(model, "continuing_subword_prefix", "##"))
        return "does not mark the pieces of words with ##";
    if (!engram_setting_is(normalizer, "type", "BertNormalizer")) return "has no BertNormalizer";
    if (!engram_setting_is(splitter, "type", "BertPreTokenizer")) return "has no BertPreTokenizer";
    if (json_is_false(json_object_get(normalizer, "clean_text"))) return "keeps control characters";
    if (json_is_false(normalising(source, "tokenize_chinese_chars", "handle_chinese_chars")))
        return "keeps Chinese characters together";
    return NULL;
}

static void describe_casing(const engram_tokenizer_source *source, struct gguf_context *gguf)
{
    bool lowers = !json_is_false(normalising(source, "do_lower_case", "lowercase"));
    const json_t *strips = normalising(source, "strip_accents", "strip_accents");
    gguf_set_val_bool(gguf, "tokenizer.ggml.normalizer.lowercase", lowers);
    gguf_set_val_bool(gguf, "tokenizer.ggml.normalizer.strip_accents",
                      json_is_boolean(strips) ? json_is_true(strips) : lowers);
}

/* Whether one token goes before every text and one after it, all in the first segment. */
static bool read_framing(const json_t *tokenizer, json_t **before, json_t **after)
{
    json_t *processor = json_object_get(tokenizer, "post_processor");
    if (engram_setting_is(processor, "type", "BertProcessing"))
        return json_unpack(processor, "{s:[o], s:[o]}", "cls", before, "sep", after) == 0;
    int segments[3] = {0};
    return json_unpack(processor, "{s:[{s:{s:o, s?i}}, {s:{s?i}}, {s:{s:o, s?i}}!]}", "single",
                       "SpecialToken", "id", before, "type_id", &segments[0], "Sequence", "type_id",
                       &segments[1], "SpecialToken", "id", after, "type_id", &segments[2]) == 0 &&
           (segments[0] | segments[1] | segments[2]) == 0;
}

static bool describe_special(struct gguf_context *gguf, const char *key, const json_t *text)
{
    int64_t id = engram_vocabulary_find(gguf, text);
    if (id >= 0) gguf_set_val_u32(gguf, key, (uint32_t)id);
    return id >= 0;
}

static engram_status describe_specials(const engram_tokenizer_source *source,
                                       struct gguf_context *gguf, engram_error *err)
{
    json_t *before = NULL, *after = NULL;
    if (!read_framing(source->tokenizer, &before, &after) ||
        !describe_special(gguf, "tokenizer.ggml.bos_token_id", before) ||
        !describe_special(gguf, "tokenizer.ggml.seperator_token_id", after)) /* sic */
        return engram_fail(
            err, ENGRAM_ERR_UNSUPPORTED,
            "cannot convert a tokenizer that does not put a text between two special "
            "tokens, such as [CLS] and [SEP]");

    const json_t *model = json_object_get(source->tokenizer, "model");
    if (!describe_special(gguf, "tokenizer.ggml.unknown_token_id",
                          json_object_get(model, "unk_token")))
        return engram_fail(err, ENGRAM_ERR_UNSUPPORTED, "cannot convert without an unk_token");
    describe_special(gguf, "tokenizer.ggml.padding_token_id",
                     json_object_get(source->settings, "pad_token"));
    describe_special(gguf, "tokenizer.ggml.mask_token_id",
                     json_object_get(source->settings, "mask_token"));
    return ENGRAM_OK;
}

engram_status engram_wordpiece_describe(const engram_tokenizer_source *source,
                                        struct gguf_context *gguf, engram_error *err)
{
    const char *obstacle = find_obstacle(source);
    if (obstacle)
        return engram_fail(err, ENGRAM_ERR_UNSUPPORTED,
                           "cannot convert a BERT model whose tokenizer %s; look for a repository "
                           "that has this model as GGUF",
                           obstacle);
    gguf_set_val_str(gguf, "tokenizer.ggml.model", "bert");
    describe_casing(source, gguf);
    engram_status st =
        engram_vocabulary_describe_wordpiece(source->tokenizer, source->n_vocab, gguf, err);
    return st == ENGRAM_OK ? describe_specials(source, gguf, err) : st;
}
