#include "mcp/protocol.h"

#include "mcp/progress.h"
#include "text/json.h"

#include <stdlib.h>
#include <string.h>

#define META "io.modelcontextprotocol/"

/* The newest first. Only that one is modern. */
static const char *const versions[] = {"2026-07-28", "2025-11-25", "2025-06-18", "2025-03-26",
                                       "2024-11-05"};

enum {
    PARSE_ERROR = -32700,
    INVALID_REQUEST = -32600,
    NO_SUCH_METHOD = -32601,
    INVALID_PARAMS = -32602,
    INTERNAL_ERROR = -32603,
    HEADER_MISMATCH = -32020,
    UNSUPPORTED_VERSION = -32022
};
enum { HTTP_OK = 200, HTTP_ACCEPTED = 202, HTTP_BAD = 400, HTTP_NOT_FOUND = 404 };
enum { CACHE_MS = 3600000, MAX_BATCH = 256 };

struct engram_mcp_request {
    engram_mcp *mcp;
    const engram_mcp_peer *peer;
    json_t *message; /* NULL if it did not parse */
    engram_error fault;
    engram_client client;

    /* Of the message in hand, which may be one of a batch. The monitor guards the id. */
    json_t *id, *params, *meta;
    const char *method;
    bool is_modern;

    atomic_bool is_abandoned; /* all of it, and not one message of a batch */
    engram_mcp_request *next;
};

void engram_mcp_init(engram_mcp *mcp, engram_service *service, const json_t *args)
{
    bool imitates = json_object_get(args, "compat");
    *mcp = (engram_mcp){service, imitates ? &engram_tools_of_engram_kv : &engram_tools};
    engram_monitor_init(&mcp->monitor);
}

void engram_mcp_free(engram_mcp *mcp)
{
    engram_monitor_free(&mcp->monitor);
}

static bool is(const char *text, const char *wanted)
{
    return text && wanted && strcmp(text, wanted) == 0;
}

static bool is_id(const json_t *value)
{
    return json_is_string(value) || json_is_integer(value);
}

static bool is_known(const char *version)
{
    for (size_t i = 0; i < ENGRAM_COUNT(versions); i++)
        if (is(version, versions[i])) return true;
    return false;
}

static json_t *list_versions(void)
{
    json_t *list = json_array();
    for (size_t i = 0; i < ENGRAM_COUNT(versions); i++)
        list = engram_json_append(list, json_string(versions[i]));
    return list;
}

/* ---- Replies ---- */

/* Takes over the data, which may be NULL. */
static json_t *error_message(json_t *id, int code, const char *text, json_t *data)
{
    return json_pack("{ss sO? s{si so so*}}", "jsonrpc", "2.0", "id", id, "error", "code", code,
                     "message", engram_json_path(text), "data", data);
}

json_t *engram_mcp_unreadable(const char *reason)
{
    return error_message(NULL, INVALID_REQUEST, reason, NULL);
}

/* To a legacy client, any status but 200 is the transport's failure. */
static engram_mcp_reply fail(const engram_mcp_request *r, int code, const char *text, json_t *data)
{
    unsigned status = code == NO_SUCH_METHOD ? HTTP_NOT_FOUND : HTTP_BAD;
    bool is_malformed =
        code == PARSE_ERROR || code == INVALID_REQUEST || code == UNSUPPORTED_VERSION;
    if (code == INTERNAL_ERROR || !(r->is_modern || is_malformed)) status = HTTP_OK;
    return (engram_mcp_reply){error_message(r->id, code, text, data), status};
}

static json_t *server_info(void)
{
    return json_pack("{ss ss ss}", "name", "engram", "title", "Engram", "version",
                     engram_version());
}

/* Takes over the result. */
static engram_mcp_reply succeed(const engram_mcp_request *r, json_t *result)
{
    if (r->is_modern)
        result = engram_json_merge(result, json_pack("{ss s{so}}", "resultType", "complete",
                                                     "_meta", META "serverInfo", server_info()));
    json_t *message = json_pack("{ss sO so}", "jsonrpc", "2.0", "id", r->id, "result", result);
    return message ? (engram_mcp_reply){message, HTTP_OK}
                   : fail(r, INTERNAL_ERROR, "out of memory", NULL);
}

static engram_mcp_reply succeed_for_long(const engram_mcp_request *r, json_t *result)
{
    if (r->is_modern)
        result = engram_json_merge(
            result, json_pack("{si ss}", "ttlMs", CACHE_MS, "cacheScope", "private"));
    return succeed(r, result);
}

/* ---- Methods ---- */

static json_t *introduction(const engram_mcp *mcp)
{
    return json_pack("{s{s{}} ss}", "capabilities", "tools", "instructions",
                     mcp->tools->instructions);
}

static engram_mcp_reply initialise(const engram_mcp_request *r)
{
    const char *asked = engram_json_text(r->params, "protocolVersion");
    const char *version = is_known(asked) && !is(asked, versions[0]) ? asked : versions[1];
    json_t *own = json_pack("{ss so}", "protocolVersion", version, "serverInfo", server_info());
    engram_mcp_reply reply = succeed(r, engram_json_merge(own, introduction(r->mcp)));
    reply.begins_session = true;
    return reply;
}

static engram_mcp_reply discover(const engram_mcp_request *r)
{
    json_t *own = json_pack("{so}", "supportedVersions", list_versions());
    return succeed_for_long(r, engram_json_merge(own, introduction(r->mcp)));
}

static engram_mcp_reply call_tool(engram_mcp_request *r)
{
    const char *name = engram_json_text(r->params, "name");
    const engram_tool *tool = engram_toolset_find(r->mcp->tools, name);
    json_t *arguments = json_object_get(r->params, "arguments");
    if (json_is_null(arguments)) arguments = NULL;
    if (!tool) {
        engram_error_set(&r->fault, ENGRAM_ERR_INVALID, "there is no tool \"%.100s\"", name);
        return fail(r, INVALID_PARAMS, r->fault.message, NULL);
    }
    if (arguments && !json_is_object(arguments))
        return fail(r, INVALID_PARAMS, "the arguments must be an object", NULL);

    engram_client *client = &r->client;
    engram_mcp_progress progress = {r->peer, &client->observer,
                                    json_object_get(r->meta, "progressToken")};
    client->observer.on_event = is_id(progress.token) && r->peer->notify ? engram_mcp_report : NULL;
    client->observer.user = &progress;
    client->socket = r->is_modern ? r->peer->socket : -1; /* a legacy client has to say so */
    json_t *result = engram_tool_use(tool, r->mcp->service, client, arguments);
    client->observer.user = NULL;
    engram_client_free(client);
    return succeed(r, result);
}

static void cancel(const engram_mcp_request *r)
{
    const json_t *id = json_object_get(r->params, "requestId");
    const char *session = r->peer->session;
    engram_monitor_enter(&r->mcp->monitor);
    /* Over HTTP, only a session tells one client's ids from another's. */
    for (engram_mcp_request *other = r->mcp->in_hand; other; other = other->next)
        if (json_equal(other->id, id) && (r->peer->socket < 0 || is(other->peer->session, session)))
            other->client.observer.cancelled = true;
    engram_monitor_leave(&r->mcp->monitor);
}

/* ---- Checking and dispatching ---- */

static const char *find_mismatch(const engram_mcp_request *r, const char *version)
{
    const engram_mcp_peer *peer = r->peer;
    if (peer->socket < 0) return NULL;
    if (!is(peer->version, version))
        return "MCP-Protocol-Version differs from the request's version";
    if (!is(peer->method, r->method)) return "Mcp-Method differs from the request's method";
    if (is(r->method, "tools/call") && !is(peer->name, engram_json_text(r->params, "name")))
        return "Mcp-Name differs from the tool's name";
    return NULL;
}

/* No message if all is well. */
static engram_mcp_reply check_version(const engram_mcp_request *r)
{
    const char *version = r->peer->version;
    if (r->is_modern) {
        version = json_string_value(json_object_get(r->meta, META "protocolVersion"));
        if (!version || !json_is_object(json_object_get(r->meta, META "clientCapabilities")))
            return fail(r, INVALID_PARAMS,
                        "_meta needs " META "protocolVersion and " META "clientCapabilities", NULL);
        const char *mismatch = find_mismatch(r, version);
        if (mismatch) return fail(r, HEADER_MISMATCH, mismatch, NULL);
    }
    if (!version || is_known(version) || is(r->method, "initialize")) return (engram_mcp_reply){0};
    return fail(
        r, UNSUPPORTED_VERSION, "that version of the protocol is not supported",
        json_pack("{so so}", "supported", list_versions(), "requested", engram_json_path(version)));
}

static engram_mcp_reply dispatch(engram_mcp_request *r)
{
    engram_mcp_reply refusal = check_version(r);
    if (refusal.http_status) return refusal;
    if (is(r->method, "tools/call")) return call_tool(r);
    if (is(r->method, "tools/list")) return succeed_for_long(r, engram_toolset_list(r->mcp->tools));
    if (is(r->method, "server/discover")) return discover(r);
    if (is(r->method, "initialize")) return initialise(r);
    if (is(r->method, "ping") && !r->is_modern) return succeed(r, json_object());
    return fail(r, NO_SUCH_METHOD, "there is no such method", NULL);
}

static void take_up(engram_mcp_request *r, const json_t *message)
{
    json_t *id = json_object_get(message, "id");
    r->method = json_string_value(json_object_get(message, "method"));
    r->params = json_object_get(message, "params");
    r->meta = json_object_get(r->params, "_meta");
    r->is_modern = !is(r->method, "initialize") &&
                   (json_object_get(r->meta, META "protocolVersion") ||
                    is(r->method, "server/discover") || is(r->peer->version, versions[0]));
    engram_monitor_enter(&r->mcp->monitor);
    r->id = is_id(id) ? id : NULL;
    r->client = (engram_client){-1, r->client.deadline_ms};
    r->client.observer.cancelled = r->is_abandoned;
    engram_monitor_leave(&r->mcp->monitor);
}

static engram_mcp_reply answer_one(engram_mcp_request *r, const json_t *message)
{
    const engram_mcp_reply none = {NULL, HTTP_ACCEPTED};
    bool is_response =
        !r->method && (json_object_get(message, "result") || json_object_get(message, "error"));
    if (is_response) return none;
    if (!is(engram_json_text(message, "jsonrpc"), "2.0") || !r->method ||
        (json_object_get(message, "id") && !r->id))
        return fail(r, INVALID_REQUEST, "not a request of JSON-RPC 2.0", NULL);
    if (!r->id && is(r->method, "notifications/cancelled")) cancel(r);
    if (!r->id) return none;
    if (r->params && !json_is_object(r->params) && !json_is_null(r->params))
        return fail(r, INVALID_PARAMS, "the params must be an object", NULL);

    engram_mcp_reply reply = dispatch(r);
    if (!engram_cancelled(&r->client.observer)) return reply;
    json_decref(reply.message);
    return (engram_mcp_reply){NULL, HTTP_OK};
}

static engram_mcp_reply answer_batch(engram_mcp_request *r)
{
    size_t n = json_array_size(r->message);
    if (n == 0 || n > MAX_BATCH)
        return fail(r, INVALID_REQUEST, "a batch has 1 to 256 messages", NULL);
    json_t *replies = json_array();
    for (size_t i = 0; i < n; i++) {
        take_up(r, json_array_get(r->message, i));
        json_array_append_new(replies, answer_one(r, json_array_get(r->message, i)).message);
    }
    if (json_array_size(replies) > 0) return (engram_mcp_reply){replies, HTTP_OK};
    json_decref(replies);
    return (engram_mcp_reply){NULL, HTTP_ACCEPTED};
}

/* ---- A request's life ---- */

engram_mcp_request *engram_mcp_accept(engram_mcp *mcp, const engram_mcp_peer *peer,
                                      const char *bytes, size_t n)
{
    engram_mcp_request *r = calloc(1, sizeof *r);
    if (!r) return NULL;
    r->mcp = mcp;
    r->peer = peer;
    r->client.deadline_ms = engram_service_deadline(mcp->service);
    engram_json_parse(bytes, n, &r->message, &r->fault);
    take_up(r, r->message);
    engram_monitor_enter(&mcp->monitor);
    r->next = mcp->in_hand;
    mcp->in_hand = r;
    engram_monitor_leave(&mcp->monitor);
    return r;
}

bool engram_mcp_is_slow(const engram_mcp_request *request)
{
    return json_is_array(request->message) || is(request->method, "tools/call");
}

static engram_mcp_reply finish(engram_mcp_request *r, engram_mcp_reply reply)
{
    engram_monitor_enter(&r->mcp->monitor);
    engram_mcp_request **link = &r->mcp->in_hand;
    while (*link != r) link = &(*link)->next;
    *link = r->next;
    engram_monitor_leave(&r->mcp->monitor);
    json_decref(r->message);
    free(r);
    return reply;
}

engram_mcp_reply engram_mcp_answer(engram_mcp_request *request)
{
    engram_mcp_request *r = request;
    if (!r->message) return finish(r, fail(r, PARSE_ERROR, r->fault.message, NULL));
    return finish(r, json_is_array(r->message) ? answer_batch(r) : answer_one(r, r->message));
}

engram_mcp_reply engram_mcp_refuse(engram_mcp_request *request, const char *reason)
{
    return finish(request, fail(request, INTERNAL_ERROR, reason, NULL));
}

void engram_mcp_cancel_all(engram_mcp *mcp)
{
    engram_monitor_enter(&mcp->monitor);
    for (engram_mcp_request *r = mcp->in_hand; r; r = r->next)
        r->is_abandoned = r->client.observer.cancelled = true;
    engram_monitor_leave(&mcp->monitor);
}
