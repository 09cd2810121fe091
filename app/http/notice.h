/* How the command line finds a store's server: a private file, which the server keeps locked. One
 * that a killed server has left is not locked, so no question goes to whatever has its port now. */
#ifndef ENGRAM_HTTP_NOTICE_H
#define ENGRAM_HTTP_NOTICE_H

#include "ops/ops.h"

/* Puts up {"url", "token", "version", "options"} for the call's store, until *fd is taken down.
 * It is ENGRAM_ERR_CONFLICT if another server has one up. */
engram_status engram_notice_post(const engram_call *call, const char *url, const char *token,
                                 int *fd, engram_error *err);

/* Accepts -1. */
void engram_notice_take_down(int fd);

/* The notice of a running server of this version, or NULL. Release it with json_decref(). */
json_t *engram_notice_read(const engram *memory);

/* Whether the server was started with this very value for an option. */
bool engram_notice_has_option(const json_t *notice, const char *name, json_t *value);

#endif
