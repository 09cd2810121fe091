#include "model/fetch/pretokenizer.h"

#include "base/buffer.h"
#include "base/json.h"

#include <string.h>

#define LLAMA3_WORDS                                                                               \
    "(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\\r\\n\\p{L}\\p{N}]?\\p{L}+|\\p{N}{1,3}|"                      \
    " ?[^\\s\\p{L}\\p{N}]+[\\r\\n]*|\\s*[\\r\\n]+|\\s+(?!\\S)|\\s+"

/* Each scheme as summarise() writes it. */
static const struct {
    const char *name, *summary;
} schemes[] = {
    {"gpt-2", "ByteLevel+use_regex"},
    {"smollm", "Digits+individual_digits ByteLevel+use_regex"},
    {"llama-bpe", "Split+Isolated/" LLAMA3_WORDS "/ ByteLevel ignore_merges"},
    {"smaug-bpe", "Split+Isolated/" LLAMA3_WORDS "/ ByteLevel"},
};

/* Writes a step's type and all that decides where it cuts. */
static void summarise_step(const json_t *step, engram_buffer *out)
{
    static const char *const switches[] = {"individual_digits", "add_prefix_space", "invert"};
    const char *type = engram_json_text(step, "type");
    engram_buffer_printf(out, "%s%s", out->size > 0 ? " " : "", *type ? type : "none");
    for (size_t i = 0; i < ENGRAM_COUNT(switches); i++)
        if (json_is_true(json_object_get(step, switches[i])))
            engram_buffer_printf(out, "+%s", switches[i]);
    if (strcmp(type, "ByteLevel") == 0 && !json_is_false(json_object_get(step, "use_regex")))
        engram_buffer_puts(out, "+use_regex");
    if (strcmp(type, "Split") == 0)
        engram_buffer_printf(out, "+%s/%s/", engram_json_text(step, "behavior"),
                             engram_json_text(json_object_get(step, "pattern"), "Regex"));
}

static void summarise(const json_t *tokenizer, engram_buffer *out)
{
    const json_t *whole = json_object_get(tokenizer, "pre_tokenizer");
    const json_t *steps = json_object_get(whole, "pretokenizers");
    if (!steps) summarise_step(whole, out);
    for (size_t i = 0; i < json_array_size(steps); i++)
        summarise_step(json_array_get(steps, i), out);
    /* llama.cpp ties this setting of the model to the scheme's name. */
    if (json_is_true(json_object_get(json_object_get(tokenizer, "model"), "ignore_merges")))
        engram_buffer_puts(out, " ignore_merges");
}

/* What keeps the tokenizer from being plain byte-level BPE, or NULL. */
static const char *find_obstacle(const json_t *tokenizer)
{
    const json_t *model = json_object_get(tokenizer, "model");
    const json_t *normalizer = json_object_get(tokenizer, "normalizer");
    if (strcmp(engram_json_text(model, "type"), "BPE") != 0) return "is not BPE";
    if (json_is_true(json_object_get(model, "byte_fallback"))) return "is SentencePiece";
    if (normalizer && !json_is_null(normalizer)) return "has a normalizer";
    if (*engram_json_text(model, "continuing_subword_prefix") ||
        *engram_json_text(model, "end_of_word_suffix"))
        return "marks the pieces of words";
    return NULL;
}

engram_status engram_pretokenizer_identify(const json_t *tokenizer, const char **name,
                                           engram_error *err)
{
    *name = NULL;
    const char *obstacle = find_obstacle(tokenizer);
    if (obstacle)
        return engram_fail(
            err, ENGRAM_ERR_UNSUPPORTED,
            "cannot convert a tokenizer that %s; look for a repository that has this "
            "model as GGUF",
            obstacle);

    engram_buffer summary = {0};
    summarise(tokenizer, &summary);
    for (size_t i = 0; i < ENGRAM_COUNT(schemes); i++)
        if (strcmp(engram_buffer_text(&summary), schemes[i].summary) == 0) *name = schemes[i].name;
    engram_status st = engram_buffer_status(&summary, err);
    if (st == ENGRAM_OK && !*name)
        st = engram_fail(err, ENGRAM_ERR_UNSUPPORTED, "cannot convert an unknown pre-tokenizer: %s",
                         engram_buffer_text(&summary));
    engram_buffer_free(&summary);
    return st;
}
