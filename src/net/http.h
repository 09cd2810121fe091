/* An HTTP client that rides out passing failures.
 *
 * It follows redirects, keeps connections open, and retries a few times with growing pauses. It
 * honours SSL_CERT_FILE, CURL_CA_BUNDLE and the proxy variables. One thread at a time may use it.
 */
#ifndef ENGRAM_NET_HTTP_H
#define ENGRAM_NET_HTTP_H

#include "base/buffer.h"
#include "base/observer.h"

typedef struct engram_http engram_http;

typedef struct {
    const char *token;  /* a bearer token, withheld from any other host that a redirect names */
    long stall_seconds; /* of silence, after which an attempt has failed; 0 for the default */
    const engram_observer *observer; /* hears of retries, and cancels; must outlive the client */
} engram_http_options;

/* Release *out with engram_http_close(), which accepts NULL. */
engram_status engram_http_open(const engram_http_options *options, engram_http **out,
                               engram_error *err);
void engram_http_close(engram_http *http);

/* Takes bytes that belong at `offset` in the resource. Offsets never skip ahead, but go back when a
 * server starts again from the beginning. */
typedef engram_status engram_http_sink(uint64_t offset, const void *bytes, size_t n, void *user,
                                       engram_error *err);

/* Delivers bytes [from, end) of a resource that never changes. A retry asks only for the rest.
 * An `end` of UINT64_MAX is the whole of any resource, which a retry starts again. */
engram_status engram_http_stream(engram_http *http, const char *url, uint64_t from, uint64_t end,
                                 engram_http_sink *sink, void *user, engram_error *err);

/* Replaces `body` with the first n bytes of a resource that never changes. */
engram_status engram_http_get_start(engram_http *http, const char *url, size_t n,
                                    engram_buffer *body, engram_error *err);

/* Replaces `body` with a whole resource, or fails with ENGRAM_ERR_LIMIT past `limit` bytes. */
engram_status engram_http_get(engram_http *http, const char *url, size_t limit, engram_buffer *body,
                              engram_error *err);

/* The length of the body that is arriving, or 0 if the server does not say. */
uint64_t engram_http_length(const engram_http *http);

/* The status code of the latest response, or 0 if none came. */
long engram_http_code(const engram_http *http);

/* Where the latest response says that its next page is, or "". Borrowed until the next request. */
const char *engram_http_next_page(const engram_http *http);

#endif
