#include "net/easy.h"

#include "base/clock.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { POLL_MS = 50 };

static int on_tick(void *observer, curl_off_t down_total, curl_off_t down, curl_off_t up_total,
                   curl_off_t up)
{
    (void)down_total, (void)down, (void)up_total, (void)up;
    return engram_cancelled(observer);
}

/* The curl program reads these variables; the library leaves that to us. */
static CURLcode trust_certificates(CURL *curl, const char *bundle)
{
    if (!bundle) bundle = getenv("CURL_CA_BUNDLE");
    if (!bundle || !*bundle) bundle = getenv("SSL_CERT_FILE");
    return bundle && *bundle ? curl_easy_setopt(curl, CURLOPT_CAINFO, bundle) : CURLE_OK;
}

/* Only the options that copy a string can fail. */
CURLcode engram_easy_configure(CURL *curl, const engram_observer *observer, const char *bundle,
                               char *detail)
{
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, detail);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_tick);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, observer);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    CURLcode result = curl_easy_setopt(curl, CURLOPT_USERAGENT, "engram/" ENGRAM_VERSION);
    return result == CURLE_OK ? trust_certificates(curl, bundle) : result;
}

void engram_easy_restrict(CURL *curl, const char *url)
{
    bool plain = strncasecmp(url, "http:", strlen("http:")) == 0;
#if CURL_AT_LEAST_VERSION(7, 85, 0)
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, plain ? "http,https" : "https");
#else
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS, CURLPROTO_HTTPS | (plain ? CURLPROTO_HTTP : 0L));
#endif
}

bool engram_easy_unreachable(CURLcode result)
{
    return result == CURLE_COULDNT_RESOLVE_HOST || result == CURLE_COULDNT_RESOLVE_PROXY ||
           result == CURLE_COULDNT_CONNECT;
}

bool engram_easy_may_pass(CURLcode result, long code)
{
    switch (result) {
    case CURLE_HTTP_RETURNED_ERROR: return code == 408 || code == 429 || code >= 500;
    case CURLE_GOT_NOTHING:
    case CURLE_HTTP2:
    case CURLE_HTTP2_STREAM:
    case CURLE_OPERATION_TIMEDOUT:
    case CURLE_PARTIAL_FILE:
    case CURLE_RECV_ERROR:
    case CURLE_SEND_ERROR:
    case CURLE_SSL_CONNECT_ERROR: return true;
    default: return false;
    }
}

void engram_easy_pause(const engram_observer *observer, double ms)
{
    double until = engram_now_ms() + ms;
    while (engram_now_ms() < until && !engram_cancelled(observer)) poll(NULL, 0, POLL_MS);
}
