#include "store/pages.h"

#include "store/sql.h"

#define EARLIER " FROM passages WHERE document = ?1 AND ordinal < ?2"

engram_status engram_store_pages_before(engram_store *store, const engram_stored_passage *passage,
                                        uint64_t *n_pages, engram_error *err)
{
    /* A server counts them itself, to save sending the text. SQLite is slower at it than C. */
    sql_rows rows = engram_sql_query(
        store,
        sql_either(
            store, "SELECT text" EARLIER,
            "SELECT repeat(chr(12), length(text) - length(replace(text, chr(12), '')))" EARLIER
            " AND strpos(text, chr(12)) > 0"),
        SQL_ARGS(sql_int(passage->document), sql_size(passage->ordinal)));
    *n_pages = 0;
    while (engram_sql_next(&rows))
        for (const char *at = sql_column_text(&rows, 0); (at = strchr(at, '\f')); at++) ++*n_pages;
    return engram_sql_end(&rows, ENGRAM_OK, err);
}
