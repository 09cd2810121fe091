/* What each of llama-server's routes does to its slots. */
#ifndef ENGRAM_PROXY_ROUTE_H
#define ENGRAM_PROXY_ROUTE_H

typedef enum {
    /* These have a prompt that can be cached. */
    ENGRAM_ROUTE_COMPLETION,
    ENGRAM_ROUTE_CHAT,
    ENGRAM_ROUTE_MESSAGES,
    ENGRAM_ROUTE_RESPONSES,

    ENGRAM_ROUTE_TAKES_SLOT,
    ENGRAM_ROUTE_CHANGES_SLOTS, /* without a task that would show it */
    ENGRAM_ROUTE_METRICS,
    ENGRAM_ROUTE_HARMLESS
} engram_route_kind;

typedef struct {
    const char *method, *path;
    engram_route_kind kind;
} engram_proxy_route;

/* `target` is a path, with any query. Never NULL. */
const engram_proxy_route *engram_route_of(const char *method, const char *target);

#endif
