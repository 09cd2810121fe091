/* The chat template's part of a prompt.
 *
 * The template is rendered around a placeholder and cut there. No user's text passes through it, so
 * none can become markup. */
#include "model/internal.h"
#include "model/reply.h"

#include <string.h>

#define PLACEHOLDER "EngramPlaceholder"

/* For a model that was never taught to chat. */
static const char plain_template[] = "{{ '\\n' + messages[0].content + '\\nAnswer:' }}";

static const char *name_of(const engram_model *model, engram_token token)
{
    return token == LLAMA_TOKEN_NULL ? "" : llama_vocab_get_text(model->vocab, token);
}

static void cut(const engram_model *model, const char *bos, const char *prompt, size_t n_before,
                engram_buffer *before, engram_buffer *after)
{
    if (llama_vocab_get_add_bos(model->vocab) && strncmp(prompt, bos, strlen(bos)) != 0) {
        engram_token token = llama_vocab_bos(model->vocab);
        engram_buffer_put(before, &token, sizeof token);
    }
    const char *closing = prompt + n_before + strlen(PLACEHOLDER);
    engram_tokenise(model, prompt, n_before, true, before);
    engram_tokenise(model, closing, strlen(closing), true, after);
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
    engram_chat chat = {
        .source = model->template ? model->template : plain_template,
        .bos = name_of(model, llama_vocab_bos(model->vocab)),
        .eos = name_of(model, llama_vocab_eos(model->vocab)),
        .message = PLACEHOLDER,
        .think = think,
    };
    engram_buffer prompt = {0};
    engram_status st = engram_template_render(&chat, &prompt, err);
    const char *text = engram_buffer_text(&prompt), *flaw = flaw_in(text);
    if (st == ENGRAM_OK && flaw)
        st = engram_fail(err, ENGRAM_ERR_UNSUPPORTED, "the model's chat template %s", flaw);
    if (st == ENGRAM_OK) {
        size_t n_before = (size_t)(strstr(text, PLACEHOLDER) - text);
        engram_buffer_puts(&prompt, engram_reply_start(&chat, text, text + n_before));
        cut(model, chat.bos, prompt.data, n_before, before, after);
        if (prompt.failed || before->failed || after->failed) st = engram_fail_nomem(err);
    }
    engram_buffer_free(&prompt);
    return st;
}
