/* The Model Context Protocol, apart from its transports. Safe in any thread.
 *
 * It speaks both eras: the legacy revisions, which begin with `initialize`, and the modern one, in
 * which each request carries its version. Neither needs any state between requests. */
#ifndef ENGRAM_MCP_PROTOCOL_H
#define ENGRAM_MCP_PROTOCOL_H

#include "base/monitor.h"
#include "mcp/tools.h"

// clang-format off
#define ENGRAM_COMPAT_PARAM {"compat", ENGRAM_PARAM_CHOICE, "engram-kv", "offer that package's MCP tools instead"}
// clang-format on

typedef struct engram_mcp_request engram_mcp_request;

typedef struct {
    engram_service *service;
    const engram_toolset *tools;
    engram_monitor monitor; /* guards the rest */
    engram_mcp_request *in_hand;
} engram_mcp;

/* Borrows the service. `args` are those of a command with ENGRAM_COMPAT_PARAM. */
void engram_mcp_init(engram_mcp *mcp, engram_service *service, const json_t *args);
void engram_mcp_free(engram_mcp *mcp);

/* Where a message came from. All of it is borrowed until the message is answered. */
typedef struct {
    void (*notify)(const json_t *notification, void *user); /* NULL if it cannot be done */
    void *user;
    int socket; /* of an HTTP request, or -1; the rest are its headers, or NULL */
    const char *session, *version, *method, *name;
} engram_mcp_peer;

/* Parses a message. From now on it can be cancelled. NULL if out of memory. */
engram_mcp_request *engram_mcp_accept(engram_mcp *mcp, const engram_mcp_peer *peer,
                                      const char *bytes, size_t n);

/* Whether answering it may take a while. */
bool engram_mcp_is_slow(const engram_mcp_request *request);

typedef struct {
    json_t *message; /* NULL if none is due */
    unsigned http_status;
    bool begins_session;
} engram_mcp_reply;

/* Does what it asks, and frees it. */
engram_mcp_reply engram_mcp_answer(engram_mcp_request *request);

/* Answers it with an error instead. */
engram_mcp_reply engram_mcp_refuse(engram_mcp_request *request, const char *reason);

/* The reply to what could not be taken in at all. */
json_t *engram_mcp_unreadable(const char *reason);

/* Cancels all that are in hand. */
void engram_mcp_cancel_all(engram_mcp *mcp);

#endif
