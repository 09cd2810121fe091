/* URLs that users give, which may hold secrets. */
#ifndef ENGRAM_NET_URL_H
#define ENGRAM_NET_URL_H

#include "base/buffer.h"

/* Whether a name starts with http:// or https://. */
bool engram_is_url(const char *name);

/* Appends a URL as it may be shown and stored: without user, password or fragment, and with a short
 * digest in place of its query, where signatures and tokens travel. Doing it twice changes nothing
 * more. */
void engram_url_put_public(engram_buffer *out, const char *url);

/* Fails with ENGRAM_ERR_LIMIT, and names the URL in that form. */
engram_status engram_url_fail_too_large(const char *url, uint64_t limit, engram_error *err);

/* Appends a URL's path, with all but slashes and unreserved characters percent-encoded. */
void engram_url_put_path(engram_buffer *url, const char *path);

#endif
