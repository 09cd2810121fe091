/* OpenAI's Responses. */
#include "proxy/convert.h"

#include "proxy/fields.h"

static json_t *part_of(json_t *text)
{
    return json_pack("{sO ss}", "text", text, "type", "text");
}

/* Of a string, or of an array of parts. */
static bool add_parts(json_t *out, json_t *content)
{
    if (json_is_string(content)) return engram_append(out, part_of(content));
    bool ok = out != NULL;
    for (size_t i = 0; ok && i < json_array_size(content); i++) {
        const json_t *part = json_array_get(content, i);
        ok = (engram_json_text_is(part, "type", "input_text") ||
              engram_json_text_is(part, "type", "output_text")) &&
             engram_append(out, part_of(json_object_get(part, "text")));
    }
    return ok;
}

static json_t *list_in(json_t *message, const char *key)
{
    if (message && !json_is_array(json_object_get(message, key)))
        engram_set(message, key, json_array());
    return json_object_get(message, key);
}

/* The items of one reply make one message. */
static json_t *reply_at_end(json_t *messages)
{
    json_t *last = json_array_get(messages, json_array_size(messages) - 1);
    if (engram_json_text_is(last, "role", "assistant")) return last;
    last = json_pack("{ss}", "role", "assistant");
    return engram_append(messages, last) ? last : NULL;
}

static bool add_message(json_t *messages, json_t *item)
{
    json_t *content = json_object_get(item, "content");
    if (engram_json_text_is(item, "role", "assistant"))
        return add_parts(list_in(reply_at_end(messages), "content"), content);
    json_t *message = json_copy(item);
    return engram_append(messages, message) && engram_set(message, "content", json_array()) &&
           add_parts(json_object_get(message, "content"), content);
}

static bool add_call(json_t *messages, const json_t *item)
{
    return engram_append(list_in(reply_at_end(messages), "tool_calls"),
                         json_pack("{s{sO sO} sO ss}", "function", "arguments",
                                   json_object_get(item, "arguments"), "name",
                                   json_object_get(item, "name"), "id",
                                   json_object_get(item, "call_id"), "type", "function"));
}

static bool add_result(json_t *messages, const json_t *item)
{
    json_t *output = json_object_get(item, "output");
    json_t *message = json_pack("{so ss sO}", "content",
                                json_is_string(output) ? json_incref(output) : json_array(), "role",
                                "tool", "tool_call_id", json_object_get(item, "call_id"));
    return engram_append(messages, message) &&
           (json_is_string(output) || add_parts(json_object_get(message, "content"), output));
}

static bool add_thought(json_t *messages, const json_t *item)
{
    json_t *text = json_object_get(json_array_get(json_object_get(item, "content"), 0), "text");
    json_t *reply = reply_at_end(messages);
    return list_in(reply, "content") && engram_set(reply, "reasoning_content", json_incref(text));
}

static bool add_item(json_t *messages, json_t *item)
{
    if (*engram_json_text(item, "role")) return add_message(messages, item);
    if (engram_json_text_is(item, "type", "function_call")) return add_call(messages, item);
    if (engram_json_text_is(item, "type", "function_call_output"))
        return add_result(messages, item);
    return engram_json_text_is(item, "type", "reasoning") && add_thought(messages, item);
}

static bool add_input(json_t *messages, const json_t *request)
{
    json_t *input = json_object_get(request, "input");
    bool ok = !json_object_get(request, "instructions") ||
              engram_append(messages, json_pack("{ss ss}", "role", "system", "content",
                                                engram_json_text(request, "instructions")));
    if (json_is_string(input))
        return ok &&
               engram_append(messages, json_pack("{ss sO}", "role", "user", "content", input));
    for (size_t i = 0; ok && i < json_array_size(input); i++)
        ok = add_item(messages, json_array_get(input, i));
    return ok && json_is_array(input);
}

static bool add_tools(json_t *out, const json_t *tools)
{
    bool ok = out != NULL;
    for (size_t i = 0; ok && i < json_array_size(tools); i++) {
        json_t *tool = json_array_get(tools, i);
        if (engram_json_text_is(tool, "type", "function"))
            ok = engram_append(out, json_pack("{ss sO}", "type", "function", "function", tool));
    }
    return ok;
}

json_t *engram_chat_from_responses(json_t *request)
{
    json_t *effort = json_object_get(json_object_get(request, "reasoning"), "effort");
    json_t *chat = json_copy(request);
    json_object_del(chat, "input");
    json_object_del(chat, "messages");
    json_object_del(chat, "tools");
    if (chat && add_input(list_in(chat, "messages"), request) &&
        add_tools(list_in(chat, "tools"), json_object_get(request, "tools")) &&
        (!effort || engram_set(chat, "reasoning_effort", json_incref(effort))))
        return chat;
    json_decref(chat);
    return NULL;
}
