/* Anthropic's Messages. */
#include "proxy/convert.h"

#include "base/buffer.h"
#include "proxy/fields.h"

#include <stdlib.h>

static json_t *take_string(engram_buffer *text, bool ok)
{
    json_t *string =
        ok && !text->failed ? json_stringn(engram_buffer_text(text), text->size) : NULL;
    engram_buffer_free(text);
    return string;
}

/* Claude Code stamps each request's system prompt anew, and the server blanks the stamp. */
static void blank_stamp(char *text)
{
    static const char header[] = "x-anthropic-billing-header:", name[] = "cch=";
    enum { N_DIGITS = 5 };
    char *stamp = strncmp(text, header, strlen(header)) == 0 ? strstr(text, name) : NULL;
    if (!stamp) return;
    stamp += strlen(name);
    if (strnlen(stamp, N_DIGITS) == N_DIGITS && stamp[N_DIGITS] == ';')
        memset(stamp, 'f', N_DIGITS);
}

static void put_text(engram_buffer *out, const json_t *string, bool is_system)
{
    size_t start = out->size;
    engram_buffer_put(out, json_string_value(string), json_string_length(string));
    if (is_system && !out->failed) blank_stamp((char *)out->data + start);
}

/* Of a string, or of an array of blocks. */
static json_t *join_text(const json_t *content, bool is_system)
{
    engram_buffer text = {0};
    bool ok = true;
    put_text(&text, content, is_system);
    for (size_t i = 0; i < json_array_size(content); i++) {
        const json_t *block = json_array_get(content, i);
        if (engram_json_text_is(block, "type", "text"))
            put_text(&text, json_object_get(block, "text"), is_system);
        ok &= !engram_json_text_is(block, "type", "image");
    }
    return take_string(&text, ok);
}

static json_t *call_of(const json_t *block)
{
    const json_t *input = json_object_get(block, "input");
    char *arguments = input ? json_dumps(input, JSON_COMPACT | JSON_REAL_PRECISION(15)) : NULL;
    json_t *call = json_pack("{ss ss s{ss ss}}", "id", engram_json_text(block, "id"), "type",
                             "function", "function", "name", engram_json_text(block, "name"),
                             "arguments", arguments ? arguments : "{}");
    free(arguments);
    return call;
}

static json_t *result_of(const json_t *block)
{
    return json_pack("{ss ss so}", "role", "tool", "tool_call_id",
                     engram_json_text(block, "tool_use_id"), "content",
                     join_text(json_object_get(block, "content"), false));
}

typedef struct {
    json_t *texts, *calls, *results;
    engram_buffer thought;
} sorted_blocks;

static bool sort_block(sorted_blocks *s, json_t *block)
{
    if (engram_json_text_is(block, "type", "text"))
        return engram_append(s->texts, json_incref(block));
    if (engram_json_text_is(block, "type", "tool_use"))
        return engram_append(s->calls, call_of(block));
    if (engram_json_text_is(block, "type", "tool_result"))
        return engram_append(s->results, result_of(block));
    if (engram_json_text_is(block, "type", "thinking"))
        put_text(&s->thought, json_object_get(block, "thinking"), false);
    return !engram_json_text_is(block, "type", "image");
}

static json_t *if_any(json_t *array)
{
    return json_array_size(array) > 0 ? array : NULL;
}

/* A message's tool results come after the rest of it, each as a message. */
static bool add_blocks(json_t *out, const char *role, const json_t *blocks)
{
    sorted_blocks s = {json_array(), json_array(), json_array()};
    bool ok = true;
    for (size_t i = 0; ok && i < json_array_size(blocks); i++)
        ok = sort_block(&s, json_array_get(blocks, i));
    json_t *thought = take_string(&s.thought, s.thought.size > 0);
    if (ok && (if_any(s.texts) || if_any(s.calls) || thought))
        ok = engram_append(out,
                           json_pack("{ss so sO* sO*}", "role", role, "content",
                                     if_any(s.texts) ? json_incref(s.texts) : json_string(""),
                                     "tool_calls", if_any(s.calls), "reasoning_content", thought));
    ok = ok && json_array_extend(out, s.results) == 0;
    json_decref(thought);
    json_decref(s.texts);
    json_decref(s.calls);
    json_decref(s.results);
    return ok;
}

static bool add_messages(json_t *out, const json_t *request)
{
    const json_t *system = json_object_get(request, "system");
    const json_t *messages = json_object_get(request, "messages");
    bool ok = json_is_array(messages);
    if (ok && system && !json_is_null(system))
        ok = engram_append(
            out, json_pack("{ss so}", "role", "system", "content", join_text(system, true)));
    for (size_t i = 0; ok && i < json_array_size(messages); i++) {
        json_t *message = json_array_get(messages, i);
        const json_t *content = json_object_get(message, "content");
        if (json_is_array(content))
            ok = add_blocks(out, engram_json_text(message, "role"), content);
        else if (content || !engram_json_text_is(message, "role", "assistant"))
            ok = engram_append(out, json_incref(message));
    }
    return ok;
}

static bool add_tools(json_t *out, const json_t *tools)
{
    bool ok = true;
    for (size_t i = 0; ok && i < json_array_size(tools); i++) {
        const json_t *tool = json_array_get(tools, i);
        json_t *schema = json_object_get(tool, "input_schema");
        ok = engram_append(out, json_pack("{ss s{ss ss so}}", "type", "function", "function",
                                          "name", engram_json_text(tool, "name"), "description",
                                          engram_json_text(tool, "description"), "parameters",
                                          schema ? json_incref(schema) : json_object()));
    }
    return ok;
}

json_t *engram_chat_from_messages(json_t *request)
{
    const json_t *choice = json_object_get(request, "tool_choice");
    bool must_call =
        engram_json_text_is(choice, "type", "any") || engram_json_text_is(choice, "type", "tool");
    json_t *chat = json_pack("{s[] s[] ss* sO* sO*}", "messages", "tools", "tool_choice",
                             must_call ? "required" : NULL, "chat_template_kwargs",
                             json_object_get(request, "chat_template_kwargs"), "model",
                             json_object_get(request, "model"));
    if (chat && add_messages(json_object_get(chat, "messages"), request) &&
        add_tools(json_object_get(chat, "tools"), json_object_get(request, "tools")))
        return chat;
    json_decref(chat);
    return NULL;
}
