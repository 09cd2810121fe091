/* Files that plainly hold credentials. This catches accidents; it is no scanner. */
#ifndef ENGRAM_TEXT_SECRET_H
#define ENGRAM_TEXT_SECRET_H

#include <stdbool.h>

#define ENGRAM_SECRET_REASON "looks like a secret"

bool engram_is_named_like_secret(const char *path);

/* Whether a private key is in the text, and not just mentioned there. */
bool engram_holds_private_key(const char *text);

#endif
