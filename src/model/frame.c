/* The chat template's part of a prompt.
 *
 * The template is rendered around a placeholder and cut there. No user's text passes through it, so
 * none can become markup. */
#include "model/internal.h"
#include "model/reply.h"

#include <string.h>

#define PLACEHOLDER "EngramPlaceholder"
#define SYSTEM "EngramSystem"
#define REPLY "EngramReply"

/* For a model that was never taught to chat. */
static const char plain_template[] =
    "{% for m in messages %}{% if m.role == 'user' %}{{ '\\n' + m.content + '\\nAnswer:' }}"
    "{% else %}{{ m.content + '\\n' }}{% endif %}{% endfor %}";

static const char *name_of(const engram_model *model, engram_token token)
{
    return token == LLAMA_TOKEN_NULL ? "" : llama_vocab_get_text(model->vocab, token);
}

static engram_chat chat_of(const engram_model *model, bool think)
{
    return (engram_chat){
        .source = model->template ? model->template : plain_template,
        .bos = name_of(model, llama_vocab_bos(model->vocab)),
        .eos = name_of(model, llama_vocab_eos(model->vocab)),
        .message = PLACEHOLDER,
        .think = think,
    };
}

/* Appends the tokens of a prompt's first n bytes. */
static void put_start(const engram_model *model, const char *prompt, size_t n, engram_buffer *out)
{
    engram_token bos = llama_vocab_bos(model->vocab);
    const char *name = name_of(model, bos);
    if (llama_vocab_get_add_bos(model->vocab) && strncmp(prompt, name, strlen(name)) != 0)
        engram_buffer_put(out, &bos, sizeof bos);
    engram_tokenise(model, prompt, n, true, out);
}

static const char *flaw_in(const char *prompt)
{
    const char *message = strstr(prompt, PLACEHOLDER);
    if (!message) return "leaves out the user's message";
    if (strstr(message + 1, PLACEHOLDER)) return "repeats the user's message";
    if (engram_reply_must_call_tools(message)) return "is only for tool calls, not for answers";
    return NULL;
}

engram_status engram_model_frame(const engram_model *model, bool think, engram_buffer *before,
                                 engram_buffer *after, engram_error *err)
{
    engram_chat chat = chat_of(model, think);
    engram_buffer prompt = {0};
    engram_status st = engram_template_render(&chat, &prompt, err);
    const char *text = engram_buffer_text(&prompt), *flaw = flaw_in(text);
    if (st == ENGRAM_OK && flaw)
        st = engram_fail(err, ENGRAM_ERR_UNSUPPORTED, "the model's chat template %s", flaw);
    if (st == ENGRAM_OK) {
        size_t n_before = (size_t)(strstr(text, PLACEHOLDER) - text);
        engram_buffer_puts(&prompt, engram_reply_start(&chat, text, text + n_before));
        const char *closing = engram_buffer_text(&prompt) + n_before + strlen(PLACEHOLDER);
        put_start(model, prompt.data, n_before, before);
        engram_tokenise(model, closing, strlen(closing), true, after);
        if (prompt.failed || before->failed || after->failed) st = engram_fail_nomem(err);
    }
    engram_buffer_free(&prompt);
    return st;
}

/* Appends the tokens between two placeholders. Returns false if the prompt does not have both. */
static bool put_between(const engram_model *model, const char *prompt, const char *first,
                        const char *second, engram_buffer *out)
{
    const char *start = strstr(prompt, first), *end = start ? strstr(start, second) : NULL;
    if (!end) return false;
    start += strlen(first);
    engram_tokenise(model, start, (size_t)(end - start), true, out);
    return true;
}

/* A template that has no place for a system prompt gets it at the start of the first message. */
static void put_system(const engram_model *model, const char *system, bool think,
                       engram_buffer *before)
{
    engram_chat chat = chat_of(model, think);
    engram_buffer prompt = {0}, end = {0};
    chat.system = SYSTEM;
    if (engram_template_render(&chat, &prompt, NULL) == ENGRAM_OK &&
        put_between(model, engram_buffer_text(&prompt), SYSTEM, PLACEHOLDER, &end)) {
        const char *text = prompt.data;
        engram_buffer_truncate(before, 0);
        put_start(model, text, (size_t)(strstr(text, SYSTEM) - text), before);
    } else {
        engram_tokenise(model, "\n\n", 2, true, &end);
    }
    engram_model_tokenise(model, system, strlen(system), SIZE_MAX, before);
    engram_buffer_put(before, end.data, end.size);
    before->failed |= prompt.failed || end.failed;
    engram_buffer_free(&prompt);
    engram_buffer_free(&end);
}

engram_status engram_model_dialogue(const engram_model *model, const char *system, bool think,
                                    engram_dialogue *out, engram_error *err)
{
    *out = (engram_dialogue){0};
    engram_chat chat = chat_of(model, think);
    engram_buffer prompt = {0};
    chat.earlier = "Hello";
    chat.reply = REPLY;
    engram_status st = engram_model_frame(model, think, &out->before, &out->after, err);
    if (st == ENGRAM_OK) st = engram_template_render(&chat, &prompt, err);
    if (st == ENGRAM_OK &&
        !put_between(model, engram_buffer_text(&prompt), REPLY, PLACEHOLDER, &out->between))
        st = engram_fail(err, ENGRAM_ERR_UNSUPPORTED,
                         "the model's chat template leaves out earlier turns");
    if (st == ENGRAM_OK && *system != '\0') put_system(model, system, think, &out->before);
    if (st == ENGRAM_OK && (out->before.failed || out->between.failed)) st = engram_fail_nomem(err);
    engram_buffer_free(&prompt);
    return st;
}

void engram_dialogue_free(engram_dialogue *dialogue)
{
    engram_buffer_free(&dialogue->before);
    engram_buffer_free(&dialogue->after);
    engram_buffer_free(&dialogue->between);
}
