#include "store/barred.h"

#include "base/clock.h"
#include "base/suffix.h"
#include "store/conversations.h"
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

static engram_status mark_lapsed(engram_store *store, const int64_t *passages, size_t n, bool *out,
                                 engram_error *err)
{
    int64_t now = engram_epoch_us() / 1000000;
    sql_rows rows = engram_sql_query_each(
        store,
        "SELECT field FROM fields WHERE document = (SELECT document FROM passages WHERE id = ?1)"
        " AND field >= '" EXPIRES "' AND field < '" ENGRAM_KEY_SUPERSEDED_BY ">'",
        passages, n, NULL);
    while (engram_sql_next(&rows)) out[rows.run] |= has_lapsed(sql_column_text(&rows, 0), now);
    return engram_sql_end(&rows, ENGRAM_OK, err);
}

static bool is_question(const char *text)
{
    static const char *const marks[] = {"?", "\uFF1F", "\u061F"}; /* Latin, Chinese, Arabic */
    size_t n = strlen(text);
    while (n > 0 && strchr(" \t\n", text[n - 1])) n--;
    for (size_t i = 0; i < ENGRAM_COUNT(marks); i++)
        if (engram_ends_with(text, n, marks[i])) return true;
    return false;
}

static engram_status mark_hearsay(engram_store *store, const int64_t *passages, size_t n, bool *out,
                                  engram_error *err)
{
    sql_rows rows = engram_sql_query_each(
        store,
        "SELECT role, text FROM passages p JOIN messages m ON m.document = p.document"
        " WHERE p.id = ?1",
        passages, n, NULL);
    while (engram_sql_next(&rows))
        out[rows.run] |=
            sql_column_int(&rows, 0) == ENGRAM_REPLY || is_question(sql_column_text(&rows, 1));
    return engram_sql_end(&rows, ENGRAM_OK, err);
}

engram_status engram_store_find_barred(engram_store *store, const engram_scope *scope,
                                       const int64_t *passages, size_t n, bool *out,
                                       engram_error *err)
{
    memset(out, 0, n * sizeof *out);
    engram_status st = mark_lapsed(store, passages, n, out, err);
    return st == ENGRAM_OK && scope->bars_hearsay ? mark_hearsay(store, passages, n, out, err) : st;
}
