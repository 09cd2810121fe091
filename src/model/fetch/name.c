#include "model/fetch/name.h"

#include "base/buffer.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#define WORD "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-"

static const struct {
    const char *name, *repo;
} short_names[] = {
    {"smollm2-135m", "HuggingFaceTB/SmolLM2-135M-Instruct"},
    {"smollm2-360m", "HuggingFaceTB/SmolLM2-360M-Instruct"},
    {"smollm2-1.7b", "HuggingFaceTB/SmolLM2-1.7B-Instruct"},
    {"all-minilm-l6-v2", "sentence-transformers/all-MiniLM-L6-v2"},
};

static const char *expand(const char *text, size_t n)
{
    for (size_t i = 0; i < ENGRAM_COUNT(short_names); i++)
        if (strlen(short_names[i].name) == n && strncasecmp(text, short_names[i].name, n) == 0)
            return short_names[i].repo;
    return NULL;
}

/* The length of the owner or name that starts the text; 0 if there is none. */
static size_t part_length(const char *text)
{
    size_t n = strspn(text, WORD ".");
    return text[0] == '.' || n > ENGRAM_REPO_PART_MAX ? 0 : n;
}

static bool is_repo(const char *text, size_t n)
{
    size_t n_owner = part_length(text);
    if (n_owner == 0 || text[n_owner] != '/') return false;
    size_t n_name = part_length(text + n_owner + 1);
    return n_name > 0 && n_owner + 1 + n_name == n;
}

static engram_status unknown(const char *text, engram_error *err)
{
    engram_buffer known = {0};
    for (size_t i = 0; i < ENGRAM_COUNT(short_names); i++)
        engram_buffer_printf(&known, "%s%s", i > 0 ? ", " : "", short_names[i].name);
    engram_error_set(err, ENGRAM_ERR_NOT_FOUND,
                     "unknown model \"%.256s\": give a GGUF file, OWNER/NAME[:QUANT] or one of %s",
                     text, engram_buffer_text(&known));
    engram_buffer_free(&known);
    return ENGRAM_ERR_NOT_FOUND;
}

bool engram_quant_copy(char out[static ENGRAM_QUANT_MAX + 1], const char *text, size_t n)
{
    if (n == 0 || n > ENGRAM_QUANT_MAX || strspn(text, WORD) < n) return false;
    /* Not tolower(), which follows the host program's locale. */
    for (size_t i = 0; i < n; i++)
        out[i] = (char)(text[i] >= 'A' && text[i] <= 'Z' ? text[i] - 'A' + 'a' : text[i]);
    out[n] = '\0';
    return true;
}

engram_status engram_model_name_parse(const char *text, engram_model_name *out, engram_error *err)
{
    *out = (engram_model_name){0};
    size_t n = strcspn(text, ":");
    const char *repo = expand(text, n);
    if (repo)
        snprintf(out->repo, sizeof out->repo, "%s", repo);
    else if (is_repo(text, n))
        memcpy(out->repo, text, n);
    else
        return unknown(text, err);

    if (text[n] == '\0' || engram_quant_copy(out->quant, text + n + 1, strlen(text + n + 1)))
        return ENGRAM_OK;
    return engram_fail(err, ENGRAM_ERR_INVALID,
                       "%.256s: expected a quantisation, such as q8_0, after the colon", text);
}
