#ifndef ENGRAM_CLI_RENDER_PROXY_H
#define ENGRAM_CLI_RENDER_PROXY_H

#include <jansson.h>

/* These records are a log, so they go to standard error. */
void engram_render_proxy(const json_t *record);

/* The part of `stats`, if a proxy has used the store. */
void engram_render_proxy_totals(const json_t *totals);

#endif
