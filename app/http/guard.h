/* Who may ask. Any page in the user's browser can send requests to this machine, and can even have
 * its own name resolve to it. */
#ifndef ENGRAM_HTTP_GUARD_H
#define ENGRAM_HTTP_GUARD_H

#include <stdbool.h>

/* Whether an address, or a Host header's value, can only mean this machine. */
bool engram_is_loopback(const char *host);

/* Whether the value of Origin is that of a page from this same Host. */
bool engram_is_own_origin(const char *origin, const char *host);

/* Whether the value of Authorization, which may be NULL, holds the token. Its time does not tell
 * how much of it was right. */
bool engram_bears_token(const char *authorisation, const char *token);

#endif
