#include "store/sql.h"

sql_rows engram_sql_query(engram_store *store, const char *sql, const sql_value *args)
{
    return engram_sql_query_each(store, sql, NULL, 1, args);
}

sql_rows engram_sql_query_each(engram_store *store, const char *sql, const int64_t *ids, size_t n,
                               const sql_value *args)
{
    static const sql_value none = {SQL_END};
    sql_rows rows = {.store = store, .args = args ? args : &none, .ids = ids, .n_runs = n};
    if (n > 0) store->backend->statements->start(&rows, sql);
    return rows;
}

bool engram_sql_next(sql_rows *rows)
{
    return rows->n_runs > 0 && rows->store->backend->statements->next(rows);
}

engram_status engram_sql_end(sql_rows *rows, engram_status outcome, engram_error *err)
{
    if (rows->n_runs == 0) return outcome;
    engram_status st = rows->store->backend->statements->finish(rows, outcome, err);
    return outcome == ENGRAM_OK ? st : outcome;
}

engram_status engram_sql_scalar(engram_store *store, const char *sql, const sql_value *args,
                                int64_t *out, engram_error *err)
{
    sql_rows rows = engram_sql_query(store, sql, args);
    *out = engram_sql_next(&rows) ? sql_column_int(&rows, 0) : 0;
    return engram_sql_end(&rows, ENGRAM_OK, err);
}

engram_status engram_sql_change(engram_store *store, const char *sql, const sql_value *args,
                                bool *changed, engram_error *err)
{
    sql_rows rows = engram_sql_query(store, sql, args);
    engram_sql_next(&rows);
    engram_status st = engram_sql_end(&rows, ENGRAM_OK, err);
    *changed = rows.n_changed > 0;
    return st;
}

engram_status engram_sql_run(engram_store *store, const char *sql, const sql_value *args,
                             engram_error *err)
{
    return engram_sql_change(store, sql, args, &(bool){false}, err);
}

engram_status engram_sql_run_all(engram_store *store, const char *const *sql, size_t n,
                                 const sql_value *args, engram_error *err)
{
    engram_status st = ENGRAM_OK;
    for (size_t i = 0; st == ENGRAM_OK && i < n; i++) st = engram_sql_run(store, sql[i], args, err);
    return st;
}

engram_status engram_sql_insert(engram_store *store, const char *sql, const sql_value *args,
                                int64_t *id, engram_error *err)
{
    return store->backend->statements->insert(store, sql, args, id, err);
}

engram_status engram_sql_script(engram_store *store, const char *sql, engram_error *err)
{
    return store->backend->statements->script(store, sql, err);
}

engram_status engram_sql_scan(engram_store *store, const char *sql, sql_row_fn *visit, void *user,
                              engram_error *err)
{
    return store->backend->statements->scan(store, sql, visit, user, err);
}

engram_status engram_sql_collect_ids(sql_rows rows, engram_buffer *ids, engram_error *err)
{
    while (engram_sql_next(&rows))
        engram_buffer_put(ids, &(int64_t){sql_column_int(&rows, 0)}, sizeof(int64_t));
    return engram_sql_end(&rows, engram_buffer_status(ids, err), err);
}
