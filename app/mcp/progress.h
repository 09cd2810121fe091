/* An operation's events as notifications of progress. */
#ifndef ENGRAM_MCP_PROGRESS_H
#define ENGRAM_MCP_PROGRESS_H

#include "mcp/protocol.h"

/* Start from the first three, which it borrows. */
typedef struct {
    const engram_mcp_peer *peer;
    const engram_observer *observer; /* once that is cancelled, nothing more is sent */
    json_t *token;
    double sent_ms;
    json_int_t n_sent;
} engram_mcp_progress;

/* An engram_event_fn, whose user is the progress. */
void engram_mcp_report(const engram_event *event, void *user);

#endif
