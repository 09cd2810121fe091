/* What the clients that retry share of libcurl. Private to net/. */
#ifndef ENGRAM_NET_EASY_H
#define ENGRAM_NET_EASY_H

#include "base/observer.h"

#include <curl/curl.h>

/* Has the observer cancel transfers, and trusts the certificates in `bundle`, or if that is NULL
 * those that CURL_CA_BUNDLE or SSL_CERT_FILE names. Borrows `detail`, of CURL_ERROR_SIZE. */
CURLcode engram_easy_configure(CURL *curl, const engram_observer *observer, const char *bundle,
                               char *detail);

/* A redirect may neither leave HTTP nor drop encryption. */
void engram_easy_restrict(CURL *curl, const char *url);

bool engram_easy_unreachable(CURLcode result);

/* Whether a server that was reached may do better next time. `code` is its HTTP status. */
bool engram_easy_may_pass(CURLcode result, long code);

/* Waits, but not past a cancellation. */
void engram_easy_pause(const engram_observer *observer, double ms);

#endif
