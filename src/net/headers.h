/* The HTTP response headers that the client reads for itself. */
#ifndef ENGRAM_NET_HEADERS_H
#define ENGRAM_NET_HEADERS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The target of the rel="next" link in a Link header's value (RFC 8288), or NULL. It is borrowed
 * from the value, and *n bytes long. */
const char *engram_link_next(const char *value, size_t *n);

/* Reads FIRST from a Content-Range header's value, "bytes FIRST-LAST/SIZE". */
bool engram_content_range_first(const char *value, uint64_t *first);

/* The seconds until a quota is renewed, from a RateLimit header's value, "NAME";r=LEFT;t=SECONDS.
 * 0 if it does not say. */
uint64_t engram_rate_limit_seconds(const char *value);

#endif
