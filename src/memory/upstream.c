#include "memory/upstream.h"

#include "base/clock.h"
#include "base/json.h"
#include "base/suffix.h"
#include "base/utf8.h"
#include "net/events.h"
#include "net/url.h"
#include "text/json.h"

#include <stdlib.h>
#include <string.h>

#define KEY_VARIABLE "ENGRAM_UPSTREAM_KEY" /* not OpenAI's, which is not for just any host */
#define COMPLETIONS "/chat/completions"

enum { MAX_REPLY = 32 << 20, HTTP_OK = 200, HTTP_UNAUTHORISED = 401 };

/* People give the host alone, the base, or the whole route. */
static void put_base(engram_buffer *out, const char *url)
{
    size_t n = strlen(url);
    while (url[n - 1] == '/') n--;
    if (engram_ends_with(url, n, COMPLETIONS)) n -= strlen(COMPLETIONS);
    const char *path = strchr(strstr(url, "//") + 2, '/');
    engram_buffer_printf(out, "%.*s%s", (int)n, url, path && path < url + n ? "" : "/v1");
}

engram_status engram_upstream_init(engram_upstream *upstream, const engram_options *options,
                                   engram_error *err)
{
    const char *url = options->upstream, *model = options->upstream_model;
    const char *key = getenv(KEY_VARIABLE);
    if (!url)
        return model ? engram_fail(err, ENGRAM_ERR_INVALID, "an upstream model needs an upstream")
                     : ENGRAM_OK;
    if (!engram_is_url(url) || strpbrk(url, "?#"))
        return engram_fail(
            err, ENGRAM_ERR_INVALID,
            "the upstream must be a URL such as http://localhost:8080, with no query");
    if (model && (*model == '\0' || !engram_utf8_valid(model)))
        return engram_fail(err, ENGRAM_ERR_INVALID,
                           "the upstream model's name must be UTF-8, and not empty");
    if (key && strpbrk(key, "\r\n"))
        return engram_fail(err, ENGRAM_ERR_INVALID, KEY_VARIABLE " has a line break in it");
    put_base(&upstream->base, url);
    engram_buffer_puts(&upstream->model, model ? model : "");
    engram_buffer_puts(&upstream->headers, "Content-Type: application/json\n");
    if (key && *key) engram_buffer_printf(&upstream->headers, "Authorization: Bearer %s\n", key);
    bool failed = upstream->base.failed || upstream->model.failed || upstream->headers.failed;
    return failed ? engram_fail_nomem(err) : ENGRAM_OK;
}

void engram_upstream_free(engram_upstream *upstream)
{
    engram_buffer_free(&upstream->base);
    engram_buffer_free(&upstream->model);
    engram_buffer_free(&upstream->headers);
}

/* OpenAI's is {"error": {"message"}}, and Ollama's {"error"}. */
static const char *complaint_in(const json_t *reply)
{
    const json_t *error = json_object_get(reply, "error");
    return json_is_string(error) ? json_string_value(error) : engram_json_text(error, "message");
}

/* A reply that is not a stream. *out is NULL unless it is a success. */
static engram_status read_whole(engram_relay *relay, json_t **out, engram_error *err)
{
    engram_buffer body = {0};
    unsigned code = engram_relay_code(relay);
    engram_status st = engram_relay_read_all(relay, MAX_REPLY, &body, err);
    if (st == ENGRAM_OK) engram_json_parse(engram_buffer_text(&body), body.size, out, NULL);
    if (st == ENGRAM_OK && code != HTTP_OK)
        st = engram_fail(err, ENGRAM_ERR_NETWORK, "HTTP %u%s%.500s%s", code,
                         *complaint_in(*out) ? ": " : "", complaint_in(*out),
                         code == HTTP_UNAUTHORISED ? "; its key goes in " KEY_VARIABLE : "");
    else if (st == ENGRAM_OK && !json_is_object(*out))
        st = engram_fail(err, ENGRAM_ERR_NETWORK, "its reply is not that of OpenAI's API");
    engram_buffer_free(&body);
    return st;
}

/* The relay borrows the body. */
static engram_status start(const engram_upstream *upstream, const char *route, const char *body,
                           const engram_observer *observer, engram_relay **relay, engram_error *err)
{
    char *url = engram_format("%s%s", engram_buffer_text(&upstream->base), route);
    engram_request request = {body ? "POST" : "GET",   url,           upstream->headers.data, body,
                              body ? strlen(body) : 0, {observer, -1}};
    engram_status st = url ? engram_relay_start(&request, relay, err) : engram_fail_nomem(err);
    free(url);
    return st;
}

static engram_status take_only_model(engram_upstream *upstream, const json_t *models,
                                     engram_error *err)
{
    size_t n = json_array_size(models);
    const char *first = engram_json_text(json_array_get(models, 0), "id");
    if (*first == '\0')
        return engram_fail(err, ENGRAM_ERR_NETWORK,
                           "it lists no model; name one with --upstream-model");
    if (n > 1)
        return engram_fail(err, ENGRAM_ERR_INVALID,
                           "it has %zu models, such as \"%.200s\"; choose with --upstream-model", n,
                           first);
    engram_buffer_puts(&upstream->model, first);
    return engram_buffer_status(&upstream->model, err);
}

static engram_status need_model(engram_upstream *upstream, const engram_observer *observer,
                                engram_error *err)
{
    if (upstream->model.size > 0) return ENGRAM_OK;
    engram_relay *relay = NULL;
    json_t *listing = NULL;
    engram_status st = start(upstream, "/models", NULL, observer, &relay, err);
    if (st == ENGRAM_OK) st = read_whole(relay, &listing, err);
    if (st == ENGRAM_OK) st = take_only_model(upstream, json_object_get(listing, "data"), err);
    json_decref(listing);
    engram_relay_close(relay);
    return st;
}

typedef struct {
    const engram_observer *observer;
    engram_reply *reply;
    uint32_t n_prompt;
    bool is_finished;
} completion;

static void take_text(completion *c, const char *text)
{
    engram_reply *reply = c->reply;
    if (reply->text.size == 0) text += strspn(text, " \t\r\n");
    if (*text == '\0') return;
    if (reply->text.size == 0) reply->first_token_at = engram_now_ms();
    engram_buffer_puts(&reply->text, text);
    engram_notify(c->observer, ENGRAM_EVENT_ANSWER, NULL, text);
}

/* `part` is "delta" in a stream, and "message" in a reply that comes whole. */
static engram_status take_chunk(completion *c, const json_t *chunk, const char *part,
                                engram_error *err)
{
    if (*complaint_in(chunk))
        return engram_fail(err, ENGRAM_ERR_NETWORK, "%.500s", complaint_in(chunk));
    const json_t *choice = json_array_get(json_object_get(chunk, "choices"), 0);
    const json_t *usage = json_object_get(chunk, "usage");
    take_text(c, engram_json_text(json_object_get(choice, part), "content"));
    c->is_finished |= *engram_json_text(choice, "finish_reason") != '\0';
    c->reply->truncated |= strcmp(engram_json_text(choice, "finish_reason"), "length") == 0;
    if (json_is_object(usage)) {
        c->n_prompt = (uint32_t)json_integer_value(json_object_get(usage, "prompt_tokens"));
        c->reply->n_tokens =
            (uint32_t)json_integer_value(json_object_get(usage, "completion_tokens"));
    }
    if (c->reply->text.size > MAX_REPLY)
        return engram_fail(err, ENGRAM_ERR_LIMIT, "the answer is over %d bytes", MAX_REPLY);
    return engram_buffer_status(&c->reply->text, err);
}

static engram_status on_event(const char *name, const engram_buffer *data, void *user,
                              engram_error *err)
{
    (void)name;
    completion *c = user;
    if (strcmp(engram_buffer_text(data), "[DONE]") == 0) {
        c->is_finished = true;
        return ENGRAM_OK;
    }
    json_t *chunk = NULL;
    engram_json_parse(engram_buffer_text(data), data->size, &chunk, NULL);
    if (!chunk) return engram_fail(err, ENGRAM_ERR_NETWORK, "it sent an event that is not JSON");
    engram_status st = take_chunk(c, chunk, "delta", err);
    json_decref(chunk);
    return st;
}

static engram_status follow(engram_relay *relay, completion *c, engram_error *err)
{
    engram_sse sse = {on_event, c, MAX_REPLY};
    json_t *whole = NULL;
    bool streams = engram_relay_code(relay) == HTTP_OK && engram_relay_is_sse(relay);
    engram_status st =
        streams ? engram_sse_drain(&sse, relay, err) : read_whole(relay, &whole, err);
    if (st == ENGRAM_OK && whole) st = take_chunk(c, whole, "message", err);
    if (st == ENGRAM_OK && !c->is_finished)
        st = engram_fail(err, ENGRAM_ERR_NETWORK, "its reply ended before the answer did");
    json_decref(whole);
    engram_sse_free(&sse);
    return st;
}

static char *spell_request(const engram_upstream *upstream, json_t *messages,
                           const engram_sampling *s)
{
    json_t *request =
        json_pack("{ss sO sb s{sb} sf so* so*}", "model", engram_buffer_text(&upstream->model),
                  "messages", messages, "stream", true, "stream_options", "include_usage", true,
                  "temperature", (double)s->temperature, "max_tokens",
                  s->max_tokens ? json_integer((json_int_t)s->max_tokens) : NULL, "seed",
                  s->seed ? json_integer(s->seed) : NULL);
    char *text = json_dumps(request, JSON_COMPACT | JSON_REAL_PRECISION(6));
    json_decref(request);
    return text;
}

engram_status engram_upstream_complete(engram_upstream *upstream, json_t *messages,
                                       const engram_sampling *sampling,
                                       const engram_observer *observer, engram_reply *reply,
                                       uint32_t *n_prompt, engram_error *err)
{
    completion c = {observer, reply};
    engram_relay *relay = NULL;
    engram_status st = need_model(upstream, observer, err);
    char *body = st == ENGRAM_OK ? spell_request(upstream, messages, sampling) : NULL;
    if (st == ENGRAM_OK)
        st = body ? start(upstream, COMPLETIONS, body, observer, &relay, err)
                  : engram_fail_nomem(err);
    if (st == ENGRAM_OK) st = follow(relay, &c, err);
    engram_relay_close(relay);
    free(body);

    *n_prompt = c.n_prompt;
    if (reply->text.size == 0) reply->first_token_at = engram_now_ms();
    if (st != ENGRAM_OK && st != ENGRAM_ERR_CANCELLED) {
        engram_buffer name = {0};
        engram_url_put_public(&name, upstream->base.data);
        engram_error_prefix(err, "%s", engram_buffer_text(&name));
        engram_buffer_free(&name);
    }
    return st;
}
