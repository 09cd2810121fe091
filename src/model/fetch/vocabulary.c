#include "model/fetch/vocabulary.h"

#include "base/buffer.h"

#include <llama.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TOKENS_KEY "tokenizer.ggml.tokens"

typedef struct {
    uint32_t n;
    const char **tokens; /* by id; borrowed from `ids` */
    int32_t *types;
    json_t *ids; /* by token */
} vocabulary;

static json_int_t id_of(const json_t *value)
{
    return json_is_integer(value) ? json_integer_value(value) : -1;
}

/* llama.cpp aborts on a vocabulary in which two ids share a text. */
static engram_status place(vocabulary *v, const char *token, json_int_t id, int32_t type,
                           engram_error *err)
{
    if (!token || !*token) return engram_fail(err, ENGRAM_ERR_INVALID, "a token has no text");
    if (id < 0 || id >= v->n)
        return engram_fail(err, ENGRAM_ERR_INVALID, "the token %s has no id below vocab_size, %u",
                           token, v->n);
    if (v->tokens[id] ? strcmp(v->tokens[id], token) != 0 : json_object_get(v->ids, token) != NULL)
        return engram_fail(err, ENGRAM_ERR_INVALID, "the token %s or its id is used twice", token);

    if (json_object_set_new(v->ids, token, json_integer(id)) != 0) return engram_fail_nomem(err);
    v->tokens[id] = json_object_iter_key(json_object_iter_at(v->ids, token));
    v->types[id] = type;
    return ENGRAM_OK;
}

/* Some models forget to mark their <|role|> tokens as special. Unmarked, they could be spelled by
 * any text that the model reads. */
static bool is_control(const json_t *added, const char *token)
{
    size_t n = strlen(token);
    return json_is_true(json_object_get(added, "special")) ||
           (n >= 4 && strncmp(token, "<|", 2) == 0 && strcmp(token + n - 2, "|>") == 0);
}

static engram_status place_added(vocabulary *v, const json_t *added, engram_error *err)
{
    static const char *const unsupported[] = {"lstrip", "rstrip", "single_word"};
    const char *token = json_string_value(json_object_get(added, "content"));
    if (!token) token = "";
    for (size_t i = 0; i < ENGRAM_COUNT(unsupported); i++)
        if (json_is_true(json_object_get(added, unsupported[i])))
            return engram_fail(err, ENGRAM_ERR_UNSUPPORTED,
                               "cannot convert the token %s: it sets %s", token, unsupported[i]);
    int32_t type =
        is_control(added, token) ? LLAMA_TOKEN_TYPE_CONTROL : LLAMA_TOKEN_TYPE_USER_DEFINED;
    return place(v, token, id_of(json_object_get(added, "id")), type, err);
}

/* Embeddings are often rounded up to more rows than there are tokens. */
static engram_status place_filler(vocabulary *v, uint32_t id, engram_error *err)
{
    char token[sizeof "[PAD4294967295]"];
    snprintf(token, sizeof token, "[PAD%u]", id);
    return place(v, token, id, LLAMA_TOKEN_TYPE_UNUSED, err);
}

static engram_status place_all(vocabulary *v, const json_t *tokenizer, engram_error *err)
{
    json_t *learnt = json_object_get(json_object_get(tokenizer, "model"), "vocab");
    const json_t *added = json_object_get(tokenizer, "added_tokens");
    if (json_object_size(learnt) == 0) return engram_fail(err, ENGRAM_ERR_INVALID, "no tokens");

    engram_status st = ENGRAM_OK;
    for (void *i = json_object_iter(learnt); st == ENGRAM_OK && i;
         i = json_object_iter_next(learnt, i))
        st = place(v, json_object_iter_key(i), id_of(json_object_iter_value(i)),
                   LLAMA_TOKEN_TYPE_NORMAL, err);
    for (size_t i = 0; st == ENGRAM_OK && i < json_array_size(added); i++)
        st = place_added(v, json_array_get(added, i), err);
    for (uint32_t i = 0; st == ENGRAM_OK && i < v->n; i++)
        if (!v->tokens[i]) st = place_filler(v, i, err);
    return st;
}

/* Release *v with vocabulary_free(), even after a failure. */
static engram_status vocabulary_init(vocabulary *v, uint32_t n, engram_error *err)
{
    *v = (vocabulary){n, calloc(n, sizeof *v->tokens), calloc(n, sizeof *v->types), json_object()};
    return v->tokens && v->types && v->ids ? ENGRAM_OK : engram_fail_nomem(err);
}

static void vocabulary_free(vocabulary *v)
{
    json_decref(v->ids);
    free(v->types);
    free(v->tokens);
}

static void describe_tokens(const vocabulary *v, struct gguf_context *gguf)
{
    gguf_set_arr_str(gguf, TOKENS_KEY, v->tokens, v->n);
    gguf_set_arr_data(gguf, "tokenizer.ggml.token_type", GGUF_TYPE_INT32, v->types, v->n);
}

/* Appends "LEFT RIGHT" and a NUL. A merge is written that way, or lately as a pair. */
static engram_status put_merge(engram_buffer *texts, json_t *merge, engram_error *err)
{
    size_t start = texts->size;
    const char *left = NULL, *right = NULL;
    if (json_is_string(merge))
        engram_buffer_puts(texts, json_string_value(merge));
    else if (json_unpack(merge, "[ss!]", &left, &right) == 0)
        engram_buffer_printf(texts, "%s %s", left, right);
    engram_buffer_put(texts, "", 1);
    if (texts->failed) return engram_fail_nomem(err);

    const char *text = engram_buffer_text(texts) + start, *space = strchr(text, ' ');
    if (space && space != text && space[1] != '\0' && !strchr(space + 1, ' ')) return ENGRAM_OK;
    return engram_fail(err, ENGRAM_ERR_INVALID, "the merge \"%s\" is not a pair of tokens", text);
}

static engram_status describe_merges(const json_t *tokenizer, struct gguf_context *gguf,
                                     engram_error *err)
{
    const json_t *json = json_object_get(json_object_get(tokenizer, "model"), "merges");
    size_t n = json_array_size(json);
    if (n == 0) return engram_fail(err, ENGRAM_ERR_INVALID, "no merges");
    const char **merges = calloc(n, sizeof *merges);
    if (!merges) return engram_fail_nomem(err);

    engram_buffer texts = {0};
    engram_status st = ENGRAM_OK;
    for (size_t i = 0; st == ENGRAM_OK && i < n; i++)
        st = put_merge(&texts, json_array_get(json, i), err);
    if (st == ENGRAM_OK) {
        merges[0] = engram_buffer_text(&texts);
        for (size_t i = 1; i < n; i++) merges[i] = merges[i - 1] + strlen(merges[i - 1]) + 1;
        gguf_set_arr_str(gguf, "tokenizer.ggml.merges", merges, n);
    }
    engram_buffer_free(&texts);
    free(merges);
    return st;
}

engram_status engram_vocabulary_describe_bpe(const json_t *tokenizer, uint32_t n_vocab,
                                             struct gguf_context *gguf, engram_error *err)
{
    vocabulary v;
    engram_status st = vocabulary_init(&v, n_vocab, err);
    if (st == ENGRAM_OK) st = place_all(&v, tokenizer, err);
    if (st == ENGRAM_OK) describe_tokens(&v, gguf);
    if (st == ENGRAM_OK) st = describe_merges(tokenizer, gguf, err);
    if (st != ENGRAM_OK) engram_error_prefix(err, "tokenizer.json");
    vocabulary_free(&v);
    return st;
}

/* WordPiece marks the pieces that continue a word, and llama.cpp those that start one. */
static engram_status place_piece(vocabulary *v, const char *token, uint32_t id, int32_t type,
                                 engram_error *err)
{
    /* llama.cpp would look for such a token before lowering case, and Transformers after. */
    if (type == LLAMA_TOKEN_TYPE_USER_DEFINED)
        return engram_fail(err, ENGRAM_ERR_UNSUPPORTED, "cannot convert the added token %s", token);
    if (type != LLAMA_TOKEN_TYPE_NORMAL) return place(v, token, id, type, err);
    if (strncmp(token, "##", 2) == 0 && token[2] != '\0') return place(v, token + 2, id, type, err);

    char *start = engram_format("\u2581%s", token);
    engram_status st = start ? place(v, start, id, type, err) : engram_fail_nomem(err);
    free(start);
    return st;
}

engram_status engram_vocabulary_describe_wordpiece(const json_t *tokenizer, uint32_t n_vocab,
                                                   struct gguf_context *gguf, engram_error *err)
{
    vocabulary from, to = {0};
    engram_status st = vocabulary_init(&from, n_vocab, err);
    if (st == ENGRAM_OK) st = vocabulary_init(&to, n_vocab, err);
    if (st == ENGRAM_OK) st = place_all(&from, tokenizer, err);
    for (uint32_t id = 0; st == ENGRAM_OK && id < n_vocab; id++)
        st = place_piece(&to, from.tokens[id], id, from.types[id], err);
    if (st == ENGRAM_OK) describe_tokens(&to, gguf);
    if (st != ENGRAM_OK) engram_error_prefix(err, "tokenizer.json");
    vocabulary_free(&to);
    vocabulary_free(&from);
    return st;
}

int64_t engram_vocabulary_find(const struct gguf_context *gguf, const json_t *text)
{
    const char *token = json_string_value(text);
    int64_t key = token ? gguf_find_key(gguf, TOKENS_KEY) : -1;
    for (size_t id = 0; key >= 0 && id < gguf_get_arr_n(gguf, key); id++)
        if (strcmp(gguf_get_arr_str(gguf, key, id), token) == 0) return (int64_t)id;
    return -1;
}
