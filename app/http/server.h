/* What all of a server's requests share. */
#ifndef ENGRAM_HTTP_SERVER_H
#define ENGRAM_HTTP_SERVER_H

#include "http/metrics.h"
#include "mcp/protocol.h"

typedef struct {
    engram_service *service;
    const char *token; /* NULL if none is needed */
    engram_mcp mcp;
    engram_metrics *metrics;
    atomic_size_t n_body_bytes; /* that requests are holding */

    engram_monitor monitor; /* guards the rest */
    size_t n_in_hand;
    bool is_closing;
} engram_server;

#endif
