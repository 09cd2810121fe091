#include "net/http.h"

#include "net/easy.h"
#include "net/headers.h"
#include "net/start.h"
#include "net/url.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    MAX_ATTEMPTS = 5, /* in a row that bring no new byte */
    FIRST_PAUSE_MS = 250,
    MAX_PAUSE_SECONDS = 300, /* the model hub counts requests over that long */
    DEFAULT_STALL_SECONDS = 30,
    MAX_REDIRECTS = 10,
    HTTP_PARTIAL = 206,
    HTTP_TOO_MANY = 429
};

#define UNKNOWN UINT64_MAX

struct engram_http {
    CURL *curl;
    const engram_observer *observer;
    bool connected; /* some server has answered, so there is a network to wait for */
    long code;
    engram_buffer next_page;
    char detail[CURL_ERROR_SIZE];
};

/* One request, through all its attempts. */
typedef struct {
    engram_http *http;
    const char *url, *shown; /* the second is for messages */
    uint64_t from, end; /* still wanted; a resource of UNKNOWN end is asked for whole each time */
    engram_http_sink *sink;
    void *user;

    /* Of the attempt in progress. */
    uint64_t range_first; /* from Content-Range, or UNKNOWN */
    uint64_t n_received;
    uint64_t quota_seconds; /* from RateLimit */
    engram_error error;     /* why a callback stopped it */
} transfer;

/* ---- libcurl's callbacks -------------------------------------------------------------------- */

static const char *after(const char *line, const char *start)
{
    return strncasecmp(line, start, strlen(start)) == 0 ? line + strlen(start) : NULL;
}

static void read_header(transfer *t, const char *line)
{
    const char *range = after(line, "Content-Range:"), *links = after(line, "Link:");
    const char *quota = after(line, "RateLimit:");
    if (after(line, "HTTP/")) { /* forget what a redirect or a proxy said */
        t->range_first = UNKNOWN;
        t->quota_seconds = 0;
        engram_buffer_truncate(&t->http->next_page, 0);
    }
    if (quota) t->quota_seconds = engram_rate_limit_seconds(quota);
    if (range && !engram_content_range_first(range, &t->range_first)) t->range_first = UNKNOWN;

    size_t n = 0;
    const char *next = links ? engram_link_next(links, &n) : NULL;
    if (next && t->http->next_page.size == 0) engram_buffer_put(&t->http->next_page, next, n);
}

static size_t on_header(const char *bytes, size_t one, size_t n, void *user)
{
    transfer *t = user;
    char *line = strndup(bytes, one * n);
    if (line) read_header(t, line);
    bool failed = !line || t->http->next_page.failed;
    free(line);
    if (failed) (void)engram_fail_nomem(&t->error);
    return failed ? 0 : n;
}

static size_t on_body(const char *bytes, size_t one, size_t n, void *user)
{
    transfer *t = user;
    curl_easy_getinfo(t->http->curl, CURLINFO_RESPONSE_CODE, &t->http->code);
    /* A server may ignore Range, and then sends everything. */
    uint64_t first = t->http->code == HTTP_PARTIAL ? t->range_first : 0;
    if (first == UNKNOWN || first + t->n_received > t->from) {
        engram_error_set(&t->error, ENGRAM_ERR_NETWORK, "%s: the server sent the wrong range",
                         t->shown);
        return 0;
    }
    uint64_t offset = first + t->n_received;
    size_t n_wanted = one * n < t->end - offset ? one * n : (size_t)(t->end - offset);
    t->error.code = t->sink(offset, bytes, n_wanted, t->user, &t->error);
    if (t->error.code != ENGRAM_OK) return 0;
    t->n_received += n_wanted;
    t->from = offset + n_wanted;
    return n_wanted; /* taking less than was offered ends the transfer */
}

/* ---- Attempts ------------------------------------------------------------------------------- */

static CURLcode attempt(transfer *t)
{
    engram_http *http = t->http;
    char range[sizeof "18446744073709551615-18446744073709551615"];
    snprintf(range, sizeof range, "%llu-%llu", (unsigned long long)t->from,
             (unsigned long long)t->end - 1);
    t->range_first = UNKNOWN;
    t->n_received = 0;
    http->detail[0] = '\0';

    engram_easy_restrict(http->curl, t->url);
    curl_easy_setopt(http->curl, CURLOPT_HEADERDATA, t);
    curl_easy_setopt(http->curl, CURLOPT_WRITEDATA, t);
    CURLcode result = curl_easy_setopt(http->curl, CURLOPT_URL, t->url);
    if (result == CURLE_OK)
        result = curl_easy_setopt(http->curl, CURLOPT_RANGE, t->end == UNKNOWN ? NULL : range);
    if (result == CURLE_OK) result = curl_easy_perform(http->curl);
    curl_easy_getinfo(http->curl, CURLINFO_RESPONSE_CODE, &http->code);
    if (http->code != 0) http->connected = true;

    if (t->from == t->end) return CURLE_OK;
    if (result == CURLE_OK && http->code >= 300) return CURLE_HTTP_RETURNED_ERROR;
    /* Without Content-Length, a cut connection looks like the end of the body. */
    return result == CURLE_OK && t->end != UNKNOWN ? CURLE_PARTIAL_FILE : result;
}

static bool may_pass(const engram_http *http, CURLcode result)
{
    if (engram_easy_unreachable(result)) return http->connected; /* one offline hears so at once */
    return engram_easy_may_pass(result, http->code);
}

static engram_status explain(const transfer *t, CURLcode result, engram_error *err)
{
    const engram_http *http = t->http;
    if (result == CURLE_OUT_OF_MEMORY) return engram_fail_nomem(err);
    if (result == CURLE_HTTP_RETURNED_ERROR)
        return engram_fail(err, ENGRAM_ERR_NETWORK, "%s: the server answered HTTP %ld", t->shown,
                           http->code);
    return engram_fail(
        err, ENGRAM_ERR_NETWORK, "%s: %s%s", t->shown,
        engram_easy_unreachable(result) ? "no connection; check the network and any proxy: " : "",
        http->detail[0] ? http->detail : curl_easy_strerror(result));
}

/* How long the server has asked to be left alone, or 0. */
static uint64_t seconds_asked(const transfer *t)
{
    curl_off_t asked = 0;
    curl_easy_getinfo(t->http->curl, CURLINFO_RETRY_AFTER, &asked);
    if (asked > 0) return (uint64_t)asked;
    return t->http->code == HTTP_TOO_MANY ? t->quota_seconds : 0;
}

static void back_off(const transfer *t, CURLcode result, int n_failures)
{
    const engram_observer *observer = t->http->observer;
    int seconds = (int)seconds_asked(t);
    engram_error reason;
    explain(t, result, &reason);
    if (seconds > 0)
        engram_warn(observer, "%s; trying again in %d s", reason.message, seconds);
    else
        engram_warn(observer, "%s; trying again", reason.message);
    engram_easy_pause(observer, seconds > 0 ? seconds * 1e3 : FIRST_PAUSE_MS << (n_failures - 1));
}

static engram_status perform(transfer *t, engram_error *err)
{
    engram_http *http = t->http;
    uint64_t furthest = t->from;
    for (int n_failures = 1; !engram_cancelled(http->observer); n_failures++) {
        CURLcode result = attempt(t);
        if (t->error.code != ENGRAM_OK)
            return engram_fail(err, t->error.code, "%s", t->error.message);
        if (result == CURLE_OK) return ENGRAM_OK;
        if (result == CURLE_ABORTED_BY_CALLBACK) break;
        /* A long download may be cut any number of times, as long as it advances. */
        if (t->from > furthest) {
            furthest = t->from;
            n_failures = 1;
        }
        if (n_failures == MAX_ATTEMPTS || !may_pass(http, result) ||
            seconds_asked(t) > MAX_PAUSE_SECONDS)
            return explain(t, result, err);
        back_off(t, result, n_failures);
    }
    return engram_fail(err, ENGRAM_ERR_CANCELLED, "interrupted");
}

/* ---- Requests ------------------------------------------------------------------------------- */

engram_status engram_http_stream(engram_http *http, const char *url, uint64_t from, uint64_t end,
                                 engram_http_sink *sink, void *user, engram_error *err)
{
    engram_buffer shown = {0};
    engram_url_put_public(&shown, url);
    transfer t = {http, url, shown.data, from, end, sink, user};
    http->code = 0;
    engram_status st = engram_buffer_status(&shown, err);
    if (st == ENGRAM_OK && from < end) st = perform(&t, err);
    engram_buffer_free(&shown);
    return st;
}

uint64_t engram_http_length(const engram_http *http)
{
    curl_off_t length = 0;
    curl_easy_getinfo(http->curl, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &length);
    return length > 0 ? (uint64_t)length : 0;
}

typedef struct {
    const char *url;
    engram_buffer *body;
    size_t limit;
} collector;

static engram_status collect(uint64_t offset, const void *bytes, size_t n, void *user,
                             engram_error *err)
{
    const collector *c = user;
    if (offset + n > c->limit) return engram_url_fail_too_large(c->url, c->limit, err);
    engram_buffer_truncate(c->body, (size_t)offset);
    engram_buffer_put(c->body, bytes, n);
    return engram_buffer_status(c->body, err);
}

engram_status engram_http_get_start(engram_http *http, const char *url, size_t n,
                                    engram_buffer *body, engram_error *err)
{
    engram_buffer_truncate(body, 0);
    return engram_http_stream(http, url, 0, n, collect, &(collector){url, body, n}, err);
}

engram_status engram_http_get(engram_http *http, const char *url, size_t limit, engram_buffer *body,
                              engram_error *err)
{
    engram_buffer_truncate(body, 0);
    return engram_http_stream(http, url, 0, UNKNOWN, collect, &(collector){url, body, limit}, err);
}

long engram_http_code(const engram_http *http)
{
    return http->code;
}

const char *engram_http_next_page(const engram_http *http)
{
    return engram_buffer_text(&http->next_page);
}

/* ---- The client ----------------------------------------------------------------------------- */

static CURLcode configure(engram_http *http, const engram_http_options *options)
{
    CURL *curl = http->curl;
    long stall = options->stall_seconds > 0 ? options->stall_seconds : DEFAULT_STALL_SECONDS;
    curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
    curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
    curl_easy_setopt(curl, CURLOPT_MAXREDIRS, (long)MAX_REDIRECTS);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)DEFAULT_STALL_SECONDS);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, stall);
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_body);

    CURLcode result = engram_easy_configure(curl, http->observer, NULL, http->detail);
    if (result != CURLE_OK || !options->token) return result;
    /* libcurl keeps credentials given this way from other hosts. */
    curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    return curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, options->token);
}

engram_status engram_http_open(const engram_http_options *options, engram_http **out,
                               engram_error *err)
{
    *out = NULL;
    if (options->token && strpbrk(options->token, "\r\n"))
        return engram_fail(err, ENGRAM_ERR_INVALID, "the access token holds a line break");
    engram_status st = engram_net_start(err);
    if (st != ENGRAM_OK) return st;
    engram_http *http = calloc(1, sizeof *http);
    if (!http) return engram_fail_nomem(err);
    http->observer = options->observer;

    http->curl = curl_easy_init();
    CURLcode result = http->curl ? configure(http, options) : CURLE_FAILED_INIT;
    if (result != CURLE_OK) {
        engram_http_close(http);
        return engram_fail(err, ENGRAM_ERR_NETWORK, "libcurl: %s", curl_easy_strerror(result));
    }
    *out = http;
    return ENGRAM_OK;
}

void engram_http_close(engram_http *http)
{
    if (!http) return;
    curl_easy_cleanup(http->curl);
    engram_buffer_free(&http->next_page);
    free(http);
}
