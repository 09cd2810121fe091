/* Where a store is: in a folder, or at the URL of a PostgreSQL database. */
#ifndef ENGRAM_STORE_ADDRESS_H
#define ENGRAM_STORE_ADDRESS_H

#include "base/error.h"

/* Whether it is meant as a URL, of whatever kind. */
bool engram_address_is_url(const char *address);

/* A URL as it may be shown: with its user, server and database, and no secret. Fails if it is not
 * PostgreSQL's, or if its password cannot be told from the rest. Release *out with free(). */
engram_status engram_address_name(const char *url, char **out, engram_error *err);

#endif
