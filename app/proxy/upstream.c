#include "proxy/upstream.h"

#include "base/json.h"
#include "net/http.h"
#include "net/url.h"
#include "proxy/fields.h"

#include <stdlib.h>

enum { MAX_REPLY = 256 << 20 };

static engram_status refusal(unsigned code, const char *path, const engram_buffer *reply,
                             engram_error *err)
{
    engram_status st = ENGRAM_ERR_MODEL;
    if (code == 401 || code == 403 || code == 502 || code == 503) st = ENGRAM_ERR_NETWORK;
    if (code == 404) st = ENGRAM_ERR_NOT_FOUND;
    if (code == 501) st = ENGRAM_ERR_UNSUPPORTED;
    json_t *body = engram_json_load(engram_buffer_text(reply), reply->size, 0, NULL);
    engram_error_set(err, st, "the server answered %s with %u: %s", path, code,
                     engram_json_text(json_object_get(body, "error"), "message"));
    json_decref(body);
    return st;
}

/* Posts the body, if there is one. */
static engram_status call(const engram_proxy_upstream *up, const char *path, const char *body,
                          size_t size, engram_buffer *reply, engram_error *err)
{
    engram_buffer url = {0}, headers = {0};
    engram_buffer_printf(&url, "%s%s%cmodel=", up->url, path, strchr(path, '?') ? '&' : '?');
    engram_url_put_path(&url, up->model);
    if (!up->may_load) engram_buffer_puts(&url, "&autoload=false");
    engram_buffer_printf(&headers, "%sContent-Type: application/json\n", up->credentials);

    engram_relay *relay = NULL;
    engram_request request = {
        body ? "POST" : "GET", url.data, headers.data, body, size, up->patron};
    engram_status st = url.failed || headers.failed ? engram_fail_nomem(err)
                                                    : engram_relay_start(&request, &relay, err);
    if (st == ENGRAM_OK) st = engram_relay_read_all(relay, MAX_REPLY, reply, err);
    if (st == ENGRAM_OK && engram_relay_code(relay) != 200)
        st = refusal(engram_relay_code(relay), path, reply, err);
    engram_relay_close(relay);
    engram_buffer_free(&url);
    engram_buffer_free(&headers);
    return st;
}

/* Takes the body, for which NULL means that there was no memory. */
static engram_status post(const engram_proxy_upstream *up, const char *path, json_t *body,
                          engram_buffer *reply, engram_error *err)
{
    bool whole = body && engram_set(body, "model", json_string(up->model));
    char *text = whole ? json_dumps(body, JSON_COMPACT) : NULL;
    json_decref(body);
    engram_status st =
        text ? call(up, path, text, strlen(text), reply, err) : engram_fail_nomem(err);
    free(text);
    return st;
}

static engram_status fail_strange(const char *path, engram_error *err)
{
    return engram_fail(err, ENGRAM_ERR_NOT_FOUND, "the answer to %s is not llama-server's", path);
}

/* Frees the reply. */
static engram_status parse(engram_status st, const char *path, engram_buffer *reply, json_t **out,
                           engram_error *err)
{
    *out = st == ENGRAM_OK
               ? engram_json_load(engram_buffer_text(reply), reply->size, JSON_ALLOW_NUL, NULL)
               : NULL;
    engram_buffer_free(reply);
    return st != ENGRAM_OK || *out ? st : fail_strange(path, err);
}

engram_status engram_upstream_get(const engram_proxy_upstream *up, const char *path, json_t **out,
                                  engram_error *err)
{
    engram_buffer reply = {0};
    return parse(call(up, path, NULL, 0, &reply, err), path, &reply, out, err);
}

engram_status engram_upstream_tokenise(const engram_proxy_upstream *up, json_t *prompt,
                                       engram_buffer *tokens, engram_error *err)
{
    static const char path[] = "/tokenize";
    engram_buffer reply = {0};
    json_t *answer = NULL;
    engram_status st =
        post(up, path, json_pack("{sO sb}", "content", prompt, "add_special", true), &reply, err);
    st = parse(st, path, &reply, &answer, err);
    const json_t *list = json_object_get(answer, "tokens");
    if (st == ENGRAM_OK && !json_is_array(list)) st = fail_strange(path, err);
    for (size_t i = 0; i < json_array_size(list); i++)
        engram_buffer_put_u32(tokens, (uint32_t)json_integer_value(json_array_get(list, i)));
    json_decref(answer);
    return st == ENGRAM_OK ? engram_buffer_status(tokens, err) : st;
}

engram_status engram_upstream_render(const engram_proxy_upstream *up, const char *body, size_t size,
                                     json_t **out, engram_error *err)
{
    static const char path[] = "/apply-template";
    engram_buffer reply = {0};
    json_t *answer = NULL;
    engram_status st = parse(call(up, path, body, size, &reply, err), path, &reply, &answer, err);
    *out = json_incref(json_object_get(answer, "prompt"));
    json_decref(answer);
    return st != ENGRAM_OK || *out ? st : fail_strange(path, err);
}

engram_status engram_upstream_prefill(const engram_proxy_upstream *up, int slot, engram_run tokens,
                                      bool afresh, engram_counts *out, engram_error *err)
{
    json_t *prompt = json_array();
    for (size_t i = 0; i < tokens.n_tokens; i++)
        engram_append(prompt, json_integer(tokens.tokens[i]));
    /* It still samples one token, and older servers fail if that is part of a character. */
    json_t *body = NULL;
    if (json_array_size(prompt) == tokens.n_tokens)
        body = json_pack("{sO si si so* si s[[si]] s[s]}", "prompt", prompt, "n_predict", 0,
                         "id_slot", slot, "cache_prompt", afresh ? json_false() : NULL,
                         "temperature", 0, "logit_bias", "a", 10000, "response_fields", "timings");
    json_decref(prompt);

    engram_buffer reply = {0};
    engram_status st = post(up, "/completion", body, &reply, err);
    *out = (engram_counts){0};
    engram_counts_scan(out, reply.data, reply.size);
    engram_buffer_free(&reply);
    return st;
}

engram_status engram_upstream_act(const engram_proxy_upstream *up, size_t slot, const char *action,
                                  const char *file, size_t *n, engram_error *err)
{
    char path[64], field[32];
    snprintf(path, sizeof path, "/slots/%zu?action=%s", slot, action);
    snprintf(field, sizeof field, "n_%sd", action);
    engram_proxy_upstream steadfast = *up;
    steadfast.patron.socket = -1;

    engram_buffer reply = {0};
    json_t *answer = NULL;
    engram_status st = post(&steadfast, path, json_pack("{ss*}", "filename", file), &reply, err);
    st = parse(st, path, &reply, &answer, err);
    *n = (size_t)json_integer_value(json_object_get(answer, field));
    json_decref(answer);
    return st;
}
