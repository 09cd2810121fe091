#include "proxy/route.h"

#include <stdbool.h>
#include <string.h>

/* A path that ends in a slash stands for all those under it. */
static const engram_proxy_route routes[] = {
    {"POST", "/v1/chat/completions", ENGRAM_ROUTE_CHAT},
    {"POST", "/chat/completions", ENGRAM_ROUTE_CHAT},
    {"POST", "/v1/completions", ENGRAM_ROUTE_COMPLETION},
    {"POST", "/completions", ENGRAM_ROUTE_COMPLETION},
    {"POST", "/completion", ENGRAM_ROUTE_COMPLETION},
    {"POST", "/v1/messages", ENGRAM_ROUTE_MESSAGES},
    {"POST", "/v1/responses", ENGRAM_ROUTE_RESPONSES},
    {"POST", "/responses", ENGRAM_ROUTE_RESPONSES},

    {"POST", "/infill", ENGRAM_ROUTE_TAKES_SLOT},
    {"POST", "/embedding", ENGRAM_ROUTE_TAKES_SLOT},
    {"POST", "/embeddings", ENGRAM_ROUTE_TAKES_SLOT},
    {"POST", "/v1/embeddings", ENGRAM_ROUTE_TAKES_SLOT},
    {"POST", "/rerank", ENGRAM_ROUTE_TAKES_SLOT},
    {"POST", "/reranking", ENGRAM_ROUTE_TAKES_SLOT},
    {"POST", "/v1/rerank", ENGRAM_ROUTE_TAKES_SLOT},
    {"POST", "/v1/reranking", ENGRAM_ROUTE_TAKES_SLOT},
    {"POST", "/audio/transcriptions", ENGRAM_ROUTE_TAKES_SLOT},
    {"POST", "/v1/audio/transcriptions", ENGRAM_ROUTE_TAKES_SLOT},

    {"POST", "/slots/", ENGRAM_ROUTE_CHANGES_SLOTS},
    {"POST", "/lora-adapters", ENGRAM_ROUTE_CHANGES_SLOTS},
    {"POST", "/models/load", ENGRAM_ROUTE_CHANGES_SLOTS},
    {"POST", "/models/unload", ENGRAM_ROUTE_CHANGES_SLOTS},

    {"GET", "/metrics", ENGRAM_ROUTE_METRICS},
    {NULL, "", ENGRAM_ROUTE_HARMLESS},
};

static bool matches(const char *path, const char *target)
{
    size_t n = strlen(path);
    return strncmp(target, path, n) == 0 &&
           (path[n - 1] == '/' || target[n] == '\0' || target[n] == '?');
}

const engram_proxy_route *engram_route_of(const char *method, const char *target)
{
    const engram_proxy_route *route = routes;
    while (route->method && !(strcmp(route->method, method) == 0 && matches(route->path, target)))
        route++;
    return route;
}
