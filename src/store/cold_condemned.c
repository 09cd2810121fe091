/* Objects on their way out of a cold store. */
#include "store/cold_internal.h"

#define OVERDUE " WHERE (state = " STORED " AND used < ?1) OR (state = " ANNOUNCED " AND used < ?2)"
#define OVERDUE_ARGS(limits)                                                                       \
    SQL_ARGS(sql_int((limits)->used_before), sql_int((limits)->announced_before))

static engram_status count_bytes(engram_store *store, const char *place, int64_t *out,
                                 engram_error *err)
{
    return engram_sql_scalar(store,
                             "SELECT CAST(sum(n_bytes) AS BIGINT) FROM cold WHERE state = " STORED
                             " AND place = ?1",
                             SQL_ARGS(sql_text(place)), out, err);
}

engram_status engram_cold_exceeds(engram_store *store, const engram_cold_limits *limits, bool *out,
                                  engram_error *err)
{
    int64_t overdue = 0, n_bytes = 0;
    engram_status st = engram_sql_scalar(store, "SELECT 1 FROM cold" OVERDUE " LIMIT 1",
                                         OVERDUE_ARGS(limits), &overdue, err);
    if (st == ENGRAM_OK && limits->budget < INT64_MAX)
        st = count_bytes(store, limits->place, &n_bytes, err);
    *out = overdue || (uint64_t)n_bytes > limits->budget;
    return st;
}

engram_status engram_cold_expire(engram_store *store, const engram_cold_limits *limits,
                                 engram_error *err)
{
    int64_t n_bytes = 0, freed = 1;
    engram_status st = engram_sql_run(store, "UPDATE cold SET state = " CONDEMNED OVERDUE,
                                      OVERDUE_ARGS(limits), err);
    if (st == ENGRAM_OK) st = count_bytes(store, limits->place, &n_bytes, err);
    for (; st == ENGRAM_OK && freed > 0 && n_bytes > (int64_t)limits->budget; n_bytes -= freed)
        st = engram_sql_scalar(store,
                               "UPDATE cold SET state = " CONDEMNED " WHERE name = (SELECT name"
                               " FROM cold WHERE state = " STORED " AND place = ?1"
                               " ORDER BY used LIMIT 1) RETURNING n_bytes",
                               SQL_ARGS(sql_text(limits->place)), &freed, err);
    return st;
}

engram_status engram_cold_condemn(engram_store *store, const engram_cold_name *name,
                                  engram_error *err)
{
    return engram_sql_run(store, "UPDATE cold SET state = " CONDEMNED " WHERE name = ?1",
                          SQL_ARGS(sql_text(name->text)), err);
}

engram_status engram_cold_condemn_announced(engram_store *store, const char *place,
                                            engram_error *err)
{
    return engram_sql_run(
        store, "UPDATE cold SET state = " CONDEMNED " WHERE state = " ANNOUNCED " AND place = ?1",
        SQL_ARGS(sql_text(place)), err);
}

engram_status engram_cold_condemn_stray(engram_store *store, const char *place,
                                        const engram_cold_object *object, engram_error *err)
{
    return engram_sql_run(
        store,
        "INSERT INTO cold(name, place, state, n_bytes, cost_us, used)"
        " VALUES(?1, ?2, " CONDEMNED ", ?3, 0, 0) ON CONFLICT(name) DO NOTHING",
        SQL_ARGS(sql_text(object->name.text), sql_text(place), sql_size(object->n_bytes)), err);
}

engram_status engram_cold_list_condemned(engram_store *store, const char *place, size_t most,
                                         engram_buffer *objects, engram_error *err)
{
    return engram_cold_collect(engram_sql_query(store,
                                                SELECT_OBJECTS " WHERE state = " CONDEMNED
                                                               " AND place = ?1 LIMIT ?2",
                                                SQL_ARGS(sql_text(place), sql_size(most))),
                               objects, err);
}

engram_status engram_cold_strike_off(engram_store *store, const engram_cold_name *name,
                                     engram_error *err)
{
    return engram_sql_run(store, "DELETE FROM cold WHERE name = ?1", SQL_ARGS(sql_text(name->text)),
                          err);
}
