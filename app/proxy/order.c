#include "proxy/order.h"

#include "base/json.h"
#include "base/number.h"
#include "proxy/convert.h"
#include "proxy/fields.h"

#include <stdlib.h>

static bool is_text(const json_t *chat)
{
    const json_t *messages = json_object_get(chat, "messages");
    for (size_t i = 0; i < json_array_size(messages); i++) {
        const json_t *parts = json_object_get(json_array_get(messages, i), "content");
        for (size_t j = 0; j < json_array_size(parts); j++)
            if (!engram_json_text_is(json_array_get(parts, j), "type", "text")) return false;
    }
    return json_is_array(messages);
}

/* An array with any number in it is one prompt, and any other is a list of prompts. */
static json_t *sole_prompt(const json_t *request)
{
    json_t *prompt = json_object_get(request, "prompt"), *first = json_array_get(prompt, 0);
    if (json_array_size(prompt) == 1 && !json_is_integer(first)) prompt = first;
    for (size_t i = 0; i < json_array_size(prompt); i++)
        if (json_is_integer(json_array_get(prompt, i))) return prompt;
    return json_is_string(prompt) ? prompt : NULL;
}

static const char *judge(const engram_order *order)
{
    const json_t *json = order->json;
    engram_route_kind kind = order->route->kind;
    if (kind > ENGRAM_ROUTE_RESPONSES) return "this route is not cached";
    if (!json) return "the body is not a JSON object";
    if (kind == ENGRAM_ROUTE_COMPLETION ? !sole_prompt(json) : !is_text(order->chat))
        return "it is not one prompt of text";
    if (kind == ENGRAM_ROUTE_MESSAGES) return NULL; /* which has none of the server's own fields */
    if (json_is_false(json_object_get(json, "cache_prompt"))) return "cache_prompt is false";
    if (json_array_size(json_object_get(json, "lora")) > 0) return "it has adapters of its own";
    if (json_number_value(json_object_get(json, "n")) > 1 ||
        json_number_value(json_object_get(json, "n_cmpl")) > 1)
        return "it takes several slots";
    return NULL;
}

void engram_order_read(engram_order *order, const engram_proxy_route *route, engram_buffer *body)
{
    static const char mark[] = "\xEF\xBB\xBF"; /* of byte order, which the server passes over */
    const char *text = engram_buffer_text(body);
    size_t start = strncmp(text, mark, strlen(mark)) == 0 ? strlen(mark) : 0;
    json_t *json = engram_json_load(text + start, body->size - start, JSON_ALLOW_NUL, NULL);
    *order =
        (engram_order){route, body, json_is_object(json) ? json_incref(json) : NULL, .slot = -1};
    json_decref(json);
    json = order->json;
    order->model = engram_json_text(json, "model");
    if (json && route->kind == ENGRAM_ROUTE_CHAT) order->chat = json_incref(json);
    if (json && route->kind == ENGRAM_ROUTE_MESSAGES) order->chat = engram_chat_from_messages(json);
    if (json && route->kind == ENGRAM_ROUTE_RESPONSES)
        order->chat = engram_chat_from_responses(json);
    order->refusal = judge(order);

    const json_t *slot = json_object_get(json, "id_slot");
    json_int_t number = json_is_integer(slot) ? json_integer_value(slot) : -1;
    if (engram_order_takes_slot_number(order) && number >= 0 && number <= INT32_MAX)
        order->slot = (int)number;
}

void engram_order_free(engram_order *order)
{
    json_decref(order->json);
    json_decref(order->chat);
}

/* The client's own bytes stay as they are. Of two equal keys, the server takes the last. */
engram_status engram_order_pin(engram_order *order, size_t slot, engram_error *err)
{
    const char *text = engram_buffer_text(order->body);
    engram_buffer pinned = {0};
    engram_buffer_put(&pinned, text, (size_t)(strrchr(text, '}') - text));
    engram_buffer_printf(&pinned, ",\"id_slot\":%zu}", slot);
    engram_status st = engram_buffer_status(&pinned, err);
    engram_buffer_free(st == ENGRAM_OK ? order->body : &pinned);
    if (st == ENGRAM_OK) *order->body = pinned;
    return st;
}

static engram_status tokenise_chat(const engram_order *order, const json_t *chat,
                                   const engram_proxy_upstream *up, engram_buffer *tokens,
                                   engram_error *err)
{
    json_t *prompt = NULL;
    char *written = chat == order->json ? NULL : json_dumps(chat, JSON_COMPACT);
    const char *body = chat == order->json ? order->body->data : written;
    engram_status st = body ? engram_upstream_render(up, body, strlen(body), &prompt, err)
                            : engram_fail_nomem(err);
    if (st == ENGRAM_OK) st = engram_tokeniser_run(order->tokeniser, up, prompt, tokens, err);
    json_decref(prompt);
    free(written);
    return st;
}

engram_status engram_order_tokens(const engram_order *order, const engram_proxy_upstream *up,
                                  engram_buffer *tokens, engram_error *err)
{
    if (order->chat) return tokenise_chat(order, order->chat, up, tokens, err);
    return engram_tokeniser_run(order->tokeniser, up, sole_prompt(order->json), tokens, err);
}

/* How many of the tokens the chat would still have, with one field changed. Takes the value. */
static engram_status count_shared(const engram_order *order, const engram_proxy_upstream *up,
                                  engram_run tokens, const char *key, json_t *value, size_t *n,
                                  engram_error *err)
{
    engram_buffer others = {0};
    json_t *chat = json_copy(order->chat);
    engram_status st = engram_set(chat, key, value) ? tokenise_chat(order, chat, up, &others, err)
                                                    : engram_fail_nomem(err);
    *n = engram_min(engram_run_common(tokens, engram_run_of(&others)), tokens.n_tokens - 1);
    engram_buffer_free(&others);
    json_decref(chat);
    return st == ENGRAM_ERR_MODEL ? ENGRAM_OK : st; /* a template may refuse what we made up */
}

engram_status engram_order_turn(const engram_order *order, const engram_proxy_upstream *up,
                                engram_run tokens, size_t *n, engram_error *err)
{
    *n = 0;
    engram_status st =
        order->chat ? count_shared(order, up, tokens, "add_generation_prompt", json_false(), n, err)
                    : ENGRAM_OK;
    if (*n == 0) *n = tokens.n_tokens - 1;
    return st;
}

/* How many tokens it shares with a chat that has its first messages, and then another question. */
static engram_status count_until(const engram_order *order, const engram_proxy_upstream *up,
                                 engram_run tokens, size_t n_messages, size_t *n, engram_error *err)
{
    json_t *messages = json_object_get(order->chat, "messages"), *stranger = json_array();
    for (size_t i = 0; i < n_messages; i++)
        json_array_append(stranger, json_array_get(messages, i));
    engram_append(stranger, json_pack("{ss ss}", "role", "user", "content", "\u00A4"));
    return count_shared(order, up, tokens, "messages", stranger, n, err);
}

engram_status engram_order_preamble(const engram_order *order, const engram_proxy_upstream *up,
                                    engram_run tokens, size_t *n, engram_error *err)
{
    const json_t *messages = json_object_get(order->chat, "messages");
    size_t n_messages = 0;
    while (engram_json_text_is(json_array_get(messages, n_messages), "role", "system") ||
           engram_json_text_is(json_array_get(messages, n_messages), "role", "developer"))
        n_messages++;
    *n = 0;
    return order->chat ? count_until(order, up, tokens, n_messages, n, err) : ENGRAM_OK;
}

bool engram_order_is_step(const engram_order *order)
{
    const json_t *messages = json_object_get(order->chat, "messages");
    return engram_json_text_is(json_array_get(messages, json_array_size(messages) - 1), "role",
                               "tool");
}

engram_status engram_order_history(const engram_order *order, const engram_proxy_upstream *up,
                                   engram_run tokens, size_t *n, engram_error *err)
{
    const json_t *messages = json_object_get(order->chat, "messages");
    size_t last = json_array_size(messages) - 1;
    *n = 0;
    if (!engram_json_text_is(json_array_get(messages, last), "role", "user")) return ENGRAM_OK;
    return count_until(order, up, tokens, last, n, err);
}
