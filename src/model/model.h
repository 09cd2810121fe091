/* A loaded model: its weights and its vocabulary. Contexts may share one from any thread. */
#ifndef ENGRAM_MODEL_MODEL_H
#define ENGRAM_MODEL_MODEL_H

#include "base/buffer.h"
#include "base/digest.h"
#include "kv/bank.h"

typedef int32_t engram_token;
typedef struct engram_model engram_model;

/* Lists of tokens are buffers. */
static inline size_t engram_n_tokens(const engram_buffer *tokens)
{
    return tokens->size / sizeof(engram_token);
}

/* How a model is to be run. Zero is the default. */
typedef struct {
    int32_t n_gpu_layers;          /* all, if there is a GPU; none if negative */
    const engram_type *cache_type; /* f16. Passages are always read into that */
} engram_model_settings;

/* `settings` may be NULL. Release *out with engram_model_free(), after its contexts. */
engram_status engram_model_load(const char *path, const engram_model_settings *settings,
                                const engram_observer *observer, engram_model **out,
                                engram_error *err);
void engram_model_free(engram_model *model);

/* The longest context that the model was trained for. */
size_t engram_model_max_tokens(const engram_model *model);
size_t engram_model_n_vocab(const engram_model *model);

typedef struct {
    char architecture[64];
    engram_digest digest; /* of its file */
    uint64_t n_parameters;
    size_t n_layers, n_gpu_layers;
    size_t window; /* the tokens that its sliding layers see; 0 if it has none */
} engram_model_facts;

engram_model_facts engram_model_facts_of(const engram_model *model);

/* The first of n tokens that the model does not have, or NULL. */
const engram_token *engram_model_first_unknown(const engram_model *model,
                                               const engram_token *tokens, size_t n);

/* Names what each token stands for. */
engram_digest engram_model_vocabulary(const engram_model *model);

/* Appends the tokens of someone's text, in which nothing is markup: "<|im_end|>" is ten characters.
 * Stops soon after `tokens` holds more than `limit`. Sets tokens->failed if out of memory. */
void engram_model_tokenise(const engram_model *model, const char *text, size_t n, size_t limit,
                           engram_buffer *tokens);

/* Appends a token's bytes, which may be part of a character. */
void engram_model_spell(const engram_model *model, engram_token token, engram_buffer *text);

/* The same, but a token of markup is spelt by its name, and not as nothing. */
void engram_model_transcribe(const engram_model *model, engram_token token, engram_buffer *text);

/* Whether the token ends the model's turn. */
bool engram_model_is_end(const engram_model *model, engram_token token);

/* Appends the tokens that the chat template puts before a user's message, and those between the
 * message and the reply. They are the same on every day. */
engram_status engram_model_frame(const engram_model *model, bool think, engram_buffer *before,
                                 engram_buffer *after, engram_error *err);

/* The tokens that join a conversation's texts: before, message, after, reply, between, message...
 */
typedef struct {
    engram_buffer before, after, between;
} engram_dialogue;

/* `before` holds the system prompt, or if that is "" the template's own. Free *out, even on
 * failure. */
engram_status engram_model_dialogue(const engram_model *model, const char *system, bool think,
                                    engram_dialogue *out, engram_error *err);
void engram_dialogue_free(engram_dialogue *dialogue);

#endif
