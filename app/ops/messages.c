#include "ops/messages.h"

#include "text/decode.h"
#include "text/json.h"

#include <string.h>

/* The start of the year 10000. A later time was probably meant as milliseconds. */
#define MAX_TIME 253402300800.0

static bool is(const json_t *string, const char *text)
{
    return json_is_string(string) && strcmp(json_string_value(string), text) == 0;
}

/* Content is a string, or a list of parts. */
static engram_status put_content(const json_t *content, engram_buffer *out, engram_error *err)
{
    if (json_is_string(content))
        return engram_text_normalise(json_string_value(content), json_string_length(content), out,
                                     err);
    if (!json_is_array(content))
        return engram_fail(err, ENGRAM_ERR_INVALID, "its \"content\" must be text");
    engram_status st = ENGRAM_OK;
    for (size_t i = 0; st == ENGRAM_OK && i < json_array_size(content); i++) {
        const json_t *text = json_object_get(json_array_get(content, i), "text");
        if (!json_is_string(text))
            return engram_fail(err, ENGRAM_ERR_INVALID, "part %zu of its \"content\" is not text",
                               i + 1);
        if (i > 0) engram_buffer_puts(out, "\n");
        st = engram_text_normalise(json_string_value(text), json_string_length(text), out, err);
    }
    return st;
}

/* A reply joins the turn before it, if that has none. */
static json_t *turn_for(json_t *turns, bool is_reply)
{
    json_t *last = json_array_get(turns, json_array_size(turns) - 1);
    if (is_reply && last && !json_object_get(last, "reply")) return last;
    last = json_object();
    return json_array_append_new(turns, last) == 0 ? last : NULL;
}

static engram_status place(json_t *all, const json_t *role, const char *text, const json_t *time,
                           engram_error *err)
{
    bool is_reply = is(role, "assistant"), is_system = is(role, "system") || is(role, "developer");
    if (!is_reply && !is_system && !is(role, "user"))
        return engram_fail(err, ENGRAM_ERR_INVALID,
                           "its \"role\" must be \"user\", \"assistant\" or \"system\"");
    if (text[strspn(text, " \t\n")] == '\0') return ENGRAM_OK;
    if (is_system && json_object_get(all, "system"))
        return engram_fail(err, ENGRAM_ERR_INVALID, "it is a second system prompt");

    json_t *to = is_system ? all : turn_for(json_object_get(all, "turns"), is_reply);
    const char *key = is_reply ? "reply" : "message";
    bool ok = json_object_set_new(to, is_system ? "system" : key, json_string(text)) == 0;
    if (ok && time && !is_system && !json_object_get(to, "time"))
        ok =
            json_object_set_new(to, "time", json_integer((json_int_t)json_number_value(time))) == 0;
    return ok ? ENGRAM_OK : engram_fail_nomem(err);
}

static engram_status take_message(json_t *all, const json_t *message, engram_error *err)
{
    if (!json_is_object(message))
        return engram_fail(err, ENGRAM_ERR_INVALID, "it is not an object");
    const json_t *time = json_object_get(message, "time");
    if (json_is_null(time)) time = NULL;
    if (time && !(json_is_number(time) && json_number_value(time) >= 0 &&
                  json_number_value(time) < MAX_TIME))
        return engram_fail(err, ENGRAM_ERR_INVALID, "its \"time\" must be in seconds since 1970");
    engram_buffer text = {0};
    engram_status st = put_content(json_object_get(message, "content"), &text, err);
    if (st == ENGRAM_OK) st = engram_buffer_status(&text, err);
    if (st == ENGRAM_OK)
        st = place(all, json_object_get(message, "role"), engram_buffer_text(&text), time, err);
    engram_buffer_free(&text);
    return st;
}

static engram_status take_list(json_t *all, const json_t *list, engram_error *err)
{
    engram_status st = ENGRAM_OK;
    for (size_t i = 0; st == ENGRAM_OK && i < json_array_size(list); i++) {
        st = take_message(all, json_array_get(list, i), err);
        if (st != ENGRAM_OK) engram_error_prefix(err, "message %zu", i + 1);
    }
    return st;
}

static engram_status take_lines(json_t *all, const char *line, engram_error *err)
{
    engram_status st = ENGRAM_OK;
    for (size_t number = 1; st == ENGRAM_OK && *line != '\0'; number++) {
        size_t length = strcspn(line, "\n");
        json_t *message = NULL;
        if (strspn(line, " \t") < length) st = engram_json_parse(line, length, &message, err);
        if (message) st = take_message(all, message, err);
        if (st != ENGRAM_OK) engram_error_prefix(err, "line %zu", number);
        json_decref(message);
        line += length + (line[length] == '\n');
    }
    return st;
}

static engram_status take_text(json_t *all, const engram_buffer *text, engram_error *err)
{
    const char *start = engram_buffer_text(text);
    bool is_array = start[strspn(start, " \t\n")] == '[';
    if (!is_array && !engram_json_has_key(start, text->size, "messages"))
        return take_lines(all, start, err);
    json_t *whole = NULL;
    engram_status st = engram_json_parse(start, text->size, &whole, err);
    if (st == ENGRAM_OK)
        st = take_list(all, is_array ? whole : json_object_get(whole, "messages"), err);
    json_decref(whole);
    return st;
}

engram_status engram_messages_parse(const void *bytes, size_t n, json_t **out, engram_error *err)
{
    engram_buffer text = {0};
    json_t *all = json_pack("{s[]}", "turns");
    engram_status st = all ? engram_text_decode(bytes, n, &text, err) : engram_fail_nomem(err);
    if (st == ENGRAM_OK) st = take_text(all, &text, err);
    if (st == ENGRAM_OK && json_array_size(json_object_get(all, "turns")) == 0)
        st = engram_fail(err, ENGRAM_ERR_INVALID, "there are no messages");
    engram_buffer_free(&text);
    if (st != ENGRAM_OK) json_decref(all);
    *out = st == ENGRAM_OK ? all : NULL;
    return st;
}
