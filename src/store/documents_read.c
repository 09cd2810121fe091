#include "store/documents.h"

#include "store/origins.h"
#include "store/sql.h"

#define SELECT_DOCUMENTS                                                                           \
    "SELECT id, name, space, title, metadata, digest, n_bytes, modified,"                          \
    " (SELECT max(ordinal) + 1 FROM passages WHERE document = d.id)"                               \
    " FROM documents d WHERE (?1 IS NULL OR space = ?1)"

#define SELECT_PASSAGES                                                                            \
    "SELECT p.id, document, ordinal, first_line, last_line, p.digest, name, space, title,"         \
    " metadata, text FROM passages p CROSS JOIN documents d WHERE d.id = document"

static engram_status visit_documents(sql_rows rows, engram_stored_document_fn *visit, void *user,
                                     engram_error *err)
{
    engram_status st = ENGRAM_OK;
    while (st == ENGRAM_OK && engram_sql_next(&rows)) {
        engram_stored_document document = {
            .id = sql_column_int(&rows, 0),
            .name = sql_column_text(&rows, 1),
            .space = sql_column_text(&rows, 2),
            .title = sql_column_text(&rows, 3),
            .metadata = sql_column_text(&rows, 4),
            .digest = sql_column_digest(&rows, 5),
            .n_bytes = sql_column_size(&rows, 6),
            .modified = sql_column_int(&rows, 7),
            .n_passages = sql_column_size(&rows, 8),
        };
        st = visit(&document, user, err);
    }
    return engram_sql_end(&rows, st, err);
}

static engram_status visit_passages(sql_rows rows, engram_stored_passage_fn *visit, void *user,
                                    engram_error *err)
{
    engram_status st = ENGRAM_OK;
    while (st == ENGRAM_OK && engram_sql_next(&rows)) {
        engram_stored_passage passage = {
            .id = sql_column_int(&rows, 0),
            .document = sql_column_int(&rows, 1),
            .ordinal = sql_column_size(&rows, 2),
            .first_line = sql_column_size(&rows, 3),
            .last_line = sql_column_size(&rows, 4),
            .digest = sql_column_digest(&rows, 5),
            .name = sql_column_text(&rows, 6),
            .space = sql_column_text(&rows, 7),
            .title = sql_column_text(&rows, 8),
            .metadata = sql_column_text(&rows, 9),
            .text = sql_column_text(&rows, 10),
        };
        passage.size = strlen(passage.text);
        st = visit(&passage, user, err);
    }
    return engram_sql_end(&rows, st, err);
}

engram_status engram_store_each_document(engram_store *store, const char *space,
                                         engram_stored_document_fn *visit, void *user,
                                         engram_error *err)
{
    sql_rows rows = engram_sql_query(store, SELECT_DOCUMENTS " ORDER BY space, name",
                                     SQL_ARGS(sql_text(space)));
    return visit_documents(rows, visit, user, err);
}

engram_status engram_store_each_named(engram_store *store, const char *name, const char *space,
                                      engram_stored_document_fn *visit, void *user,
                                      engram_error *err)
{
    sql_rows rows = engram_sql_query(store, SELECT_DOCUMENTS " AND name = ?2 ORDER BY space",
                                     SQL_ARGS(sql_text(space), sql_text(name)));
    return visit_documents(rows, visit, user, err);
}

engram_status engram_store_each_row(engram_store *store, const char *name, const char *space,
                                    engram_stored_document_fn *visit, void *user, engram_error *err)
{
    sql_rows rows = engram_sql_query(
        store,
        SELECT_DOCUMENTS " AND substr(name || '#', 1, length(?2) + 1) = ?2 || '#' ORDER BY id",
        SQL_ARGS(sql_text(space), sql_text(name)));
    return visit_documents(rows, visit, user, err);
}

#define ADDED_UNDER "SELECT document FROM origins WHERE device != ?3 AND" SQL_PATH_UNDER
#define IMPORTED_UNDER                                                                             \
    "SELECT document FROM (SELECT document, name AS path FROM origins JOIN documents e"            \
    " ON e.id = document WHERE device = ?3 AND name LIKE '/%') AS imported"                        \
    " WHERE" SQL_PATH_UNDER " OR substr(path, 1, length(?2) + 1) = ?2 || '#'"

engram_status engram_store_each_under(engram_store *store, const char *path, const char *space,
                                      engram_stored_document_fn *visit, void *user,
                                      engram_error *err)
{
    sql_rows rows = engram_sql_query(
        store, SELECT_DOCUMENTS " AND id IN (" ADDED_UNDER " UNION " IMPORTED_UNDER ") ORDER BY id",
        SQL_ARGS(sql_text(space), sql_path(path), sql_size(ENGRAM_UNWATCHED)));
    return visit_documents(rows, visit, user, err);
}

engram_status engram_store_get_document(engram_store *store, int64_t id,
                                        engram_stored_document_fn *visit, void *user,
                                        engram_error *err)
{
    sql_rows rows = engram_sql_query(store, SELECT_DOCUMENTS " AND id = ?2",
                                     SQL_ARGS(sql_text(NULL), sql_int(id)));
    return visit_documents(rows, visit, user, err);
}

engram_status engram_store_each_passage(engram_store *store, int64_t document,
                                        engram_stored_passage_fn *visit, void *user,
                                        engram_error *err)
{
    sql_rows rows = engram_sql_query(store, SELECT_PASSAGES " AND document = ?1 ORDER BY ordinal",
                                     SQL_ARGS(sql_int(document)));
    return visit_passages(rows, visit, user, err);
}

engram_status engram_store_get_passage(engram_store *store, int64_t id,
                                       engram_stored_passage_fn *visit, void *user,
                                       engram_error *err)
{
    sql_rows rows =
        engram_sql_query(store, SELECT_PASSAGES " AND p.id = ?1", SQL_ARGS(sql_int(id)));
    return visit_passages(rows, visit, user, err);
}

engram_status engram_store_next_unread(engram_store *store, int64_t reader, const char *space,
                                       int64_t after, engram_stored_passage_fn *visit, void *user,
                                       engram_error *err)
{
    sql_rows rows = engram_sql_query(store,
                                     SELECT_PASSAGES " AND p.id > ?2 AND NOT EXISTS (SELECT 1"
                                                     " FROM readings WHERE passage = p.digest AND"
                                                     " reader = ?1) AND (?3 IS NULL OR space = ?3)"
                                                     " ORDER BY p.id LIMIT 1",
                                     SQL_ARGS(sql_int(reader), sql_int(after), sql_text(space)));
    return visit_passages(rows, visit, user, err);
}
