#include <jinja/parser.h>

#include "model/template.h"

#include <cstring>
#include <new>

namespace
{

/* A date in the prompt would expire all stored KV at midnight. This is 1 January 2025 at 11:00 UTC,
 * which is that day in nearly every time zone. */
constexpr std::time_t fixed_clock = 1735729200;

jinja::value text(const char *value)
{
    return jinja::mk_val<jinja::value_string>(std::string(value));
}

/* Most templates read enable_thinking. Granite's and Hunyuan's have switches of their own, which
 * are off unless set. Others take reasoning_effort for a degree, and keep their default. */
void set_thinking(jinja::context &context, const engram_chat &chat)
{
    context.set_val("enable_thinking", jinja::mk_val<jinja::value_bool>(chat.think));
    if (!chat.think) return;
    context.set_val("thinking", jinja::mk_val<jinja::value_bool>(true));
    if (std::strstr(chat.source, "reasoning_effort = 'no_think'") != nullptr)
        context.set_val("reasoning_effort", text("high"));
}

void add_message(const jinja::value_array &messages, const char *role, const char *content)
{
    if (content == nullptr) return;
    auto message = jinja::mk_val<jinja::value_object>();
    message->insert("role", text(role));
    message->insert("content", text(content));
    messages->push_back(message);
}

std::string render(const engram_chat &chat)
{
    auto messages = jinja::mk_val<jinja::value_array>();
    add_message(messages, "system", chat.system);
    add_message(messages, "user", chat.earlier);
    add_message(messages, "assistant", chat.reply);
    add_message(messages, "user", chat.message);

    jinja::lexer_result tokens = jinja::lexer().tokenize(chat.source);
    jinja::context context(tokens.source);
    context.current_time = fixed_clock;
    context.set_val("messages", messages);
    context.set_val("bos_token", text(chat.bos));
    context.set_val("eos_token", text(chat.eos));
    context.set_val("add_generation_prompt", jinja::mk_val<jinja::value_bool>(true));
    set_thinking(context, chat);

    jinja::value output = jinja::runtime(context).execute(jinja::parse_from_tokens(tokens));
    return jinja::runtime::gather_string_parts(output)->as_string().str();
}

} // namespace

engram_status engram_template_render(const engram_chat *chat, engram_buffer *out, engram_error *err)
{
    try {
        engram_buffer_puts(out, render(*chat).c_str());
        return engram_buffer_status(out, err);
    } catch (const std::bad_alloc &) {
        out->failed = true; /* for callers that take any other failure to be the template's way */
        return engram_fail_nomem(err);
    } catch (const std::exception &failure) {
        return engram_fail(err, ENGRAM_ERR_UNSUPPORTED, "the model's chat template failed: %s",
                           failure.what());
    }
}
