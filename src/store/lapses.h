/* Documents that searches leave out, since they have expired or been superseded.
 *
 * Their metadata says so, and so it travels wherever they are exported or copied. */
#ifndef ENGRAM_STORE_LAPSES_H
#define ENGRAM_STORE_LAPSES_H

#include "store/store.h"

#define ENGRAM_KEY_EXPIRES "_expires"             /* seconds since 1970 */
#define ENGRAM_KEY_SUPERSEDED_BY "_superseded_by" /* an id */

/* Says for each of n passages whether its document has lapsed by now. */
engram_status engram_store_find_lapsed(engram_store *store, const int64_t *passages, size_t n,
                                       bool *out, engram_error *err);

#endif
