#include "store/lapses.h"

#include "base/clock.h"
#include "store/sql.h"

#include <stdlib.h>

#define EXPIRES ENGRAM_KEY_EXPIRES "="
#define SUPERSEDED_BY ENGRAM_KEY_SUPERSEDED_BY "="

/* A null, or a time that is no number, is not a reason to hide anything. */
static bool has_lapsed(const char *field, int64_t now)
{
    if (strncmp(field, SUPERSEDED_BY, strlen(SUPERSEDED_BY)) == 0)
        return strcmp(field, SUPERSEDED_BY "null") != 0;
    if (strncmp(field, EXPIRES, strlen(EXPIRES)) != 0) return false;
    char *end = NULL;
    int64_t time = strtoll(field + strlen(EXPIRES), &end, 10);
    return *end == '\0' && time > 0 && time <= now;
}

engram_status engram_store_find_lapsed(engram_store *store, const int64_t *passages, size_t n,
                                       bool *out, engram_error *err)
{
    int64_t now = engram_epoch_us() / 1000000;
    memset(out, 0, n * sizeof *out);
    sql_rows rows = engram_sql_query_each(
        store,
        "SELECT field FROM fields WHERE document = (SELECT document FROM passages WHERE id = ?1)"
        " AND field >= '" EXPIRES "' AND field < '" ENGRAM_KEY_SUPERSEDED_BY ">'",
        passages, n, NULL);
    while (engram_sql_next(&rows)) out[rows.run] |= has_lapsed(sql_column_text(&rows, 0), now);
    return engram_sql_end(&rows, ENGRAM_OK, err);
}
