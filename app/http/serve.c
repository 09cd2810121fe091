/* serve. A request goes from front.c through dispatch.c to a handler that routes.c names. */
#include "http/serve.h"

#include "http/front.h"
#include "http/guard.h"
#include "http/notice.h"
#include "memory/hosting.h"
#include "net/listener.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DEFAULT_HOST "127.0.0.1"
#define IDLE "forever"

enum { DEFAULT_PORT = 8082, TICK_MS = 1000 };

static const char *host_of(const json_t *args)
{
    return json_object_get(args, "host") ? engram_json_text(args, "host") : DEFAULT_HOST;
}

/* NULL if there is none. */
static const char *token_of(const json_t *args)
{
    const char *token = json_string_value(json_object_get(args, "token"));
    if (!token) token = getenv("ENGRAM_TOKEN");
    return token && *token ? token : NULL;
}

static engram_status check_serve(const json_t *args, engram_error *err)
{
    const char *token = token_of(args);
    if (json_integer_value(json_object_get(args, "port")) > UINT16_MAX)
        return engram_fail(err, ENGRAM_ERR_INVALID, "--port takes a number up to %d", UINT16_MAX);
    if (!token && !engram_is_loopback(host_of(args)))
        return engram_fail(
            err, ENGRAM_ERR_INVALID,
            "other machines could read and change the store at %.255s, so it needs a "
            "token: set ENGRAM_TOKEN, or give --token",
            host_of(args));
    for (const char *c = token; c && *c != '\0'; c++)
        if (*c <= ' ' || *c > '~')
            return engram_fail(err, ENGRAM_ERR_INVALID, "the token must be ASCII, without spaces");
    return engram_service_check(args, err);
}

static void put_url(engram_buffer *url, const char *host, uint16_t port)
{
    char service[sizeof "65535"];
    snprintf(service, sizeof service, "%u", port);
    engram_put_address(url, host, service);
}

static engram_status announce(const engram_call *call, const engram_server *server, uint16_t port,
                              int *notice, engram_error *err)
{
    engram_buffer url = {0};
    engram_error cause;
    put_url(&url, host_of(call->args), port);
    if (engram_notice_post(call, engram_buffer_text(&url), server->token, notice, &cause) !=
        ENGRAM_OK)
        engram_warn(call->observer, "%s, so the command line will not use this one", cause.message);
    json_t *record = json_pack("{ss so}", "listening", url.data, "store",
                               engram_json_path(engram_store_name(call->memory)));
    engram_buffer_free(&url);
    return engram_emit(call, record, err);
}

static engram_status listen_until_told(const engram_call *call, engram_server *server,
                                       engram_error *err)
{
    const json_t *given = json_object_get(call->args, "port");
    uint16_t port = given ? (uint16_t)json_integer_value(given) : DEFAULT_PORT;
    int listener = -1, notice = -1;
    struct MHD_Daemon *daemon = NULL;
    engram_status st = engram_listen(host_of(call->args), &port, &listener, err);
    if (st == ENGRAM_OK) st = engram_server_start(server, listener, &daemon, err);
    if (st == ENGRAM_OK) st = announce(call, server, port, &notice, err);
    while (st == ENGRAM_OK && !engram_cancelled(call->observer)) poll(NULL, 0, TICK_MS);
    engram_notice_take_down(notice);
    engram_server_stop(server, daemon);
    return st;
}

static engram_status run_serve(const engram_call *call, engram_error *err)
{
    engram_server server = {.token = token_of(call->args), .metrics = engram_metrics_create()};
    engram_status st = server.metrics ? engram_service_open(call, IDLE, &server.service, err)
                                      : engram_fail_nomem(err);
    if (st == ENGRAM_OK) {
        engram_mcp_init(&server.mcp, server.service, call->args);
        engram_monitor_init(&server.monitor);
        st = listen_until_told(call, &server, err);
        engram_monitor_free(&server.monitor);
        engram_mcp_free(&server.mcp);
    }
    engram_service_close(server.service);
    engram_metrics_free(server.metrics);
    return st;
}

const engram_op engram_op_serve = {
    .name = "serve",
    .summary = "Serve the store over HTTP: a web page, a REST API and MCP",
    .details = "The page is at /, MCP at /mcp, and the API is described at /openapi.json. What is "
               "added is\n"
               "read in the background. Meanwhile `engram search` and `ask` use this server, so "
               "the model\n"
               "stays loaded. Ctrl-C or SIGTERM lets the requests in hand finish.",
    .example = "serve --port 8082 --allow ~/notes",
    .is_watched = true,
    .params =
        (const engram_param[]){
            {"port", ENGRAM_PARAM_WHOLE, "N", "to listen on (default: 8082); 0 for any"},
            {"host", ENGRAM_PARAM_TEXT, "ADDRESS", "to listen on (default: 127.0.0.1)"},
            {"token", ENGRAM_PARAM_TEXT, "TEXT", "that clients must send (default: $ENGRAM_TOKEN)"},
            ENGRAM_COMPAT_PARAM,
            ENGRAM_SERVICE_PARAMS(IDLE),
            {0},
        },
    .check = check_serve,
    .configure = engram_service_configure,
    .run = run_serve,
};
