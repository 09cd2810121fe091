/* Passages that are in a search's scope, and yet may not be among its hits.
 *
 * A document that has expired or been superseded says so in its metadata, which travels wherever it
 * is exported or copied. */
#ifndef ENGRAM_STORE_BARRED_H
#define ENGRAM_STORE_BARRED_H

#include "store/search.h"

#define ENGRAM_KEY_EXPIRES "_expires"             /* seconds since 1970 */
#define ENGRAM_KEY_SUPERSEDED_BY "_superseded_by" /* an id */

/* Says for each of n passages whether it has lapsed by now, or is hearsay that the scope bars. */
engram_status engram_store_find_barred(engram_store *store, const engram_scope *scope,
                                       const int64_t *passages, size_t n, bool *out,
                                       engram_error *err);

#endif
