/* A search's scope, in SQL. Private to store/. */
#ifndef ENGRAM_STORE_SCOPE_H
#define ENGRAM_STORE_SCOPE_H

#include "store/sql.h"

/* Of the row `p`. ?1 is the space, and ?2 the conditions, as a JSON array; either may be NULL. */
#define IN_SCOPE_OF(wanted)                                                                        \
    " (?1 IS NULL OR (SELECT space FROM documents WHERE id = p.document) = ?1) AND"                \
    " (?2 IS NULL OR NOT EXISTS (SELECT 1 FROM " wanted " WHERE NOT EXISTS"                        \
    "   (SELECT 1 FROM fields WHERE document = p.document AND field = wanted.value)))"
#define SQLITE_IN_SCOPE IN_SCOPE_OF("json_each(?2) wanted")
#define POSTGRES_IN_SCOPE IN_SCOPE_OF("json_array_elements_text(CAST(?2 AS json)) wanted(value)")

/* A statement with that condition between its two parts. */
#define SQL_SCOPED(store, before, after)                                                           \
    sql_either(store, before SQLITE_IN_SCOPE after, before POSTGRES_IN_SCOPE after)

/* Appends what ?2 takes. Without conditions that is nothing, which binds as NULL. */
void engram_scope_put_conditions(engram_buffer *json, const engram_scope *scope);

static inline bool engram_scope_is_narrowed(const engram_scope *scope)
{
    return scope->space || scope->n_where > 0;
}

#endif
