#include "http/exchange.h"

#include "http/stream.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define JSON_TYPE "application/json"

engram_exchange *engram_exchange_create(engram_server *server, struct MHD_Connection *connection,
                                        const char *target)
{
    const union MHD_ConnectionInfo *info =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD);
    engram_exchange *x = info ? malloc(sizeof *x) : NULL;
    if (!x) return NULL;
    *x = (engram_exchange){
        server,           connection,
        info->connect_fd, engram_now_ms(),
        strdup(target),   .client = {info->connect_fd, engram_service_deadline(server->service)},
        .file = -1};
    if (x->target) return x;
    free(x);
    return NULL;
}

void engram_exchange_destroy(engram_exchange *x)
{
    engram_stream_end(x);
    engram_client_free(&x->client);
    json_decref(x->args);
    engram_buffer_free(&x->body);
    engram_buffer_free(&x->bytes);
    engram_buffer_free(&x->header_value);
    if (x->file >= 0) close(x->file);
    free(x->target);
    free(x);
}

const char *engram_header(const engram_exchange *x, const char *name)
{
    return MHD_lookup_connection_value(x->connection, MHD_HEADER_KIND, name);
}

engram_status engram_reply_json(engram_exchange *x, json_t *value, engram_error *err)
{
    engram_buffer_free(&x->bytes);
    engram_put_json(&x->bytes, value);
    json_decref(value);
    x->status = MHD_HTTP_OK;
    x->media_type = JSON_TYPE;
    return engram_buffer_status(&x->bytes, err);
}

void engram_refuse(engram_exchange *x, unsigned status, const char *code, const char *format, ...)
{
    engram_error why;
    va_list args;
    va_start(args, format);
    vsnprintf(why.message, sizeof why.message, format, args);
    va_end(args);
    json_t *message = engram_json_path(why.message);
    bool is_foreign = x->route && x->route->flags & ENGRAM_ROUTE_FOREIGN;
    json_t *body = x->route && x->route->body == ENGRAM_BODY_MCP
                       ? engram_mcp_unreadable(why.message)
                       : json_pack("{s{ss sO} sO*}", "error", "code", code, "message", message,
                                   "detail", is_foreign ? message : NULL);
    json_decref(message);
    engram_reply_json(x, engram_client_annotate(&x->client, body), NULL);
    x->status = status;
    if (status == MHD_HTTP_TOO_MANY_REQUESTS) {
        x->header = MHD_HTTP_HEADER_RETRY_AFTER;
        engram_buffer_puts(&x->header_value, "1");
    }
}

void engram_reply_failure(engram_exchange *x, const engram_error *cause)
{
    static const struct {
        unsigned status;
        const char *code;
    } replies[] = {
        [ENGRAM_ERR_NOMEM] = {503, "out_of_memory"},
        [ENGRAM_ERR_IO] = {500, "io"},
        [ENGRAM_ERR_FULL] = {507, "full"},
        [ENGRAM_ERR_CORRUPT] = {500, "corrupt"},
        [ENGRAM_ERR_INVALID] = {400, "invalid"},
        [ENGRAM_ERR_NOT_FOUND] = {404, "not_found"},
        [ENGRAM_ERR_LIMIT] = {413, "limit"},
        [ENGRAM_ERR_UNSUPPORTED] = {422, "unsupported"},
        [ENGRAM_ERR_NETWORK] = {502, "network"},
        [ENGRAM_ERR_MODEL] = {500, "model"},
        [ENGRAM_ERR_CANCELLED] = {503, "cancelled"},
        [ENGRAM_ERR_CONFLICT] = {409, "conflict"},
        [ENGRAM_ERR_FORBIDDEN] = {403, "forbidden"},
    };
    if (x->client.refusal == ENGRAM_TOO_BUSY)
        engram_refuse(x, MHD_HTTP_TOO_MANY_REQUESTS, "busy", "%s", cause->message);
    else if (x->client.refusal == ENGRAM_TOO_LATE)
        engram_refuse(x, MHD_HTTP_REQUEST_TIMEOUT, "timeout", "%s", cause->message);
    else
        engram_refuse(x, replies[cause->code].status, replies[cause->code].code, "%s",
                      cause->message);
}

bool engram_send_response(engram_exchange *x, unsigned status, struct MHD_Response *response)
{
    static const char *const headers[][2] = {
        {MHD_HTTP_HEADER_CACHE_CONTROL, "no-store"},
        {"X-Content-Type-Options", "nosniff"},
        {"Cross-Origin-Resource-Policy", "same-origin"},
        {"Content-Security-Policy",
         "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
         "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
    };
    if (!response) return false;
    bool ok = true;
    for (size_t i = 0; i < ENGRAM_COUNT(headers); i++)
        ok &= MHD_add_response_header(response, headers[i][0], headers[i][1]) == MHD_YES;
    x->is_sent = ok && MHD_queue_response(x->connection, status, response) == MHD_YES;
    MHD_destroy_response(response);
    return x->is_sent;
}

static struct MHD_Response *make_response(engram_exchange *x)
{
    if (x->file < 0) /* the exchange outlasts its response */
        return MHD_create_response_from_buffer(x->bytes.size, x->bytes.data,
                                               MHD_RESPMEM_PERSISTENT);
    struct stat info;
    struct MHD_Response *response =
        fstat(x->file, &info) == 0 ? MHD_create_response_from_fd64((uint64_t)info.st_size, x->file)
                                   : NULL;
    if (response) x->file = -1;
    return response;
}

bool engram_send_reply(engram_exchange *x)
{
    struct MHD_Response *response = x->bytes.failed ? NULL : make_response(x);
    if (response && x->media_type)
        MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, x->media_type);
    if (response && x->header)
        MHD_add_response_header(response, x->header, engram_buffer_text(&x->header_value));
    return engram_send_response(x, x->status, response);
}

void engram_blurt_reply(engram_exchange *x)
{
    engram_buffer out = {0};
    engram_buffer_printf(&out,
                         "HTTP/1.1 %u %s\r\nConnection: close\r\nContent-Type: " JSON_TYPE
                         "\r\nContent-Length: %zu\r\n\r\n%s",
                         x->status, MHD_get_reason_phrase_for(x->status), x->bytes.size,
                         engram_buffer_text(&x->bytes));
    x->is_sent = !out.failed && send(x->socket, out.data, out.size, MSG_DONTWAIT) > 0;
    engram_buffer_free(&out);
}
