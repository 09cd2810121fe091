/* MCP's Streamable HTTP. */
#include "base/uuid.h"
#include "http/stream.h"
#include "net/events.h"

#define SESSION_HEADER "Mcp-Session-Id"

static void notify(const json_t *notification, void *x)
{
    engram_stream_send_json(x, NULL, json_incref((json_t *)notification));
}

/* A session holds nothing, and so never ends. It only lets its client cancel its own requests. */
static engram_status name_session(engram_exchange *x, engram_error *err)
{
    engram_uuid id;
    engram_status st = engram_uuid_make(&id, err);
    if (st != ENGRAM_OK) return st;
    x->header = SESSION_HEADER;
    engram_buffer_puts(&x->header_value, id.text);
    return engram_buffer_status(&x->header_value, err);
}

engram_status engram_speak_mcp(engram_exchange *x, engram_error *err)
{
    engram_mcp_peer peer = {x->stream ? notify : NULL,
                            x,
                            x->socket,
                            engram_header(x, SESSION_HEADER),
                            engram_header(x, "MCP-Protocol-Version"),
                            engram_header(x, "Mcp-Method"),
                            engram_header(x, "Mcp-Name")};
    engram_mcp_request *request =
        engram_mcp_accept(&x->server->mcp, &peer, engram_buffer_text(&x->body), x->body.size);
    if (!request) return engram_fail_nomem(err);
    engram_mcp_reply reply = engram_mcp_answer(request);
    engram_status st = reply.message ? engram_reply_json(x, reply.message, err) : ENGRAM_OK;
    x->status = reply.http_status;
    if (!reply.message && x->status == MHD_HTTP_OK)
        x->media_type = ENGRAM_EVENT_STREAM; /* cancelled */
    if (reply.message && engram_stream_has_begun(x)) engram_stream_send(x, NULL, &x->bytes);
    return st == ENGRAM_OK && reply.begins_session ? name_session(x, err) : st;
}
