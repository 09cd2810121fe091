#include "http/guard.h"

#include "base/digest.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#define BEARER "Bearer "

enum { LOOPBACK_NETWORK = 127 };

bool engram_is_loopback(const char *host)
{
    bool is_bracketed = *host == '[', is_bare_v6 = strchr(host, ':') != strrchr(host, ':');
    size_t n = strcspn(host + is_bracketed, is_bracketed ? "]" : is_bare_v6 ? "" : ":");
    const char *port = host + is_bracketed + n;
    if (is_bracketed && *port++ != ']') return false;
    if (*port != '\0' && (*port != ':' || port[1 + strspn(port + 1, "0123456789")] != '\0'))
        return false;

    char name[INET6_ADDRSTRLEN];
    struct in_addr v4;
    struct in6_addr v6;
    if (n >= sizeof name) return false;
    snprintf(name, sizeof name, "%.*s", (int)n, host + is_bracketed);
    if (inet_pton(AF_INET6, name, &v6) == 1) return memcmp(&v6, &in6addr_loopback, sizeof v6) == 0;
    if (inet_pton(AF_INET, name, &v4) == 1) return ntohl(v4.s_addr) >> 24 == LOOPBACK_NETWORK;
    return strcasecmp(name, "localhost") == 0;
}

bool engram_is_own_origin(const char *origin, const char *host)
{
    static const char *const schemes[] = {"http://", "https://"};
    for (size_t i = 0; i < ENGRAM_COUNT(schemes); i++)
        if (strncmp(origin, schemes[i], strlen(schemes[i])) == 0)
            return strcasecmp(origin + strlen(schemes[i]), host) == 0;
    return false;
}

/* How far two digests agree is of no use in finding what makes them agree. */
bool engram_bears_token(const char *authorisation, const char *token)
{
    if (!authorisation || strncasecmp(authorisation, BEARER, strlen(BEARER)) != 0) return false;
    const char *given = authorisation + strlen(BEARER);
    given += strspn(given, " ");
    engram_digest theirs = engram_digest_of(given, strlen(given));
    engram_digest ours = engram_digest_of(token, strlen(token));
    return engram_digest_equal(&theirs, &ours);
}
