/* The index of metadata, whose entries are 'KEY=VALUE'. */
#include "store/sqlite/internal.h"
#include "store/sqlite/scratch.h"

/* A scalar gives one field, an array of scalars one for each, and nested objects dotted keys.
 * Data frames write 7 as 7.0, so that has a field for each spelling. */
#define FIELDS                                                                                     \
    " (WITH RECURSIVE node(name, type, value) AS ("                                                \
    "  SELECT key, type, value FROM json_each(?1) UNION ALL"                                       \
    "  SELECT iif(node.type = 'array', name, name || '.' || child.key), child.type, child.value"   \
    "  FROM node, json_each(iif(node.type IN ('array', 'object'), node.value, '[]')) child)"       \
    " SELECT name || '=' || iif(type IN ('true', 'false', 'null'), type, value) AS field"          \
    " FROM node WHERE type NOT IN ('array', 'object')"                                             \
    " UNION ALL SELECT name || '=' || CAST(value AS INTEGER)"                                      \
    " FROM node WHERE type = 'real' AND value = CAST(value AS INTEGER))"

engram_status engram_sqlite_add_fields(engram_store *store, int64_t document, const char *metadata,
                                       engram_error *err)
{
    return engram_sql_run(store, "INSERT OR IGNORE INTO fields SELECT ?2, field FROM" FIELDS,
                          SQL_ARGS(sql_text(metadata), sql_int(document)), err);
}

engram_status engram_sqlite_list_fields(engram_store *scratch, const char *metadata,
                                        engram_buffer *out, engram_error *err)
{
    sql_rows rows = engram_sql_query(scratch, "SELECT json_group_array(DISTINCT field) FROM" FIELDS,
                                     SQL_ARGS(sql_text(metadata)));
    if (engram_sql_next(&rows)) engram_buffer_puts(out, sql_column_text(&rows, 0));
    return engram_sql_end(&rows, engram_buffer_status(out, err), err);
}
