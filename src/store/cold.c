/* Objects on their way to a cold store, and in it. */
#include "store/cold_internal.h"

#include "base/clock.h"

#include <stdio.h>

bool engram_cold_is_path(const char *rest)
{
    static const char folder[] = "/" ENGRAM_OWN_PLACE "/";
    return strncmp(rest, folder, strlen(folder)) == 0 &&
           engram_digest_parse(rest + strlen(folder), &(engram_digest){0});
}

engram_status engram_cold_announce(engram_store *store, const engram_warm_block *block,
                                   const char *place, const engram_cold_object *object,
                                   bool *wanted, engram_error *err)
{
    return engram_sql_change(
        store,
        "INSERT INTO cold(name, place, state, key, passage, n_bytes, cost_us, used)"
        " SELECT ?1, ?2, " ANNOUNCED ", key, passage, ?3, cost_us, ?4"
        " FROM kv WHERE key = ?5 AND worth = ?6",
        SQL_ARGS(sql_text(object->name.text), sql_text(place), sql_size(object->n_bytes),
                 sql_int(engram_epoch_us()), sql_digest(&block->key), sql_int(block->used)),
        wanted, err);
}

engram_status engram_cold_announce_copy(engram_store *store, const char *place,
                                        const engram_cold_object *object, bool *wanted,
                                        engram_error *err)
{
    return engram_sql_change(
        store,
        "INSERT INTO cold(name, place, state, key, passage, n_bytes, cost_us, used)"
        " SELECT ?1, ?2, " ANNOUNCED ", ?3, ?4, ?5, ?6, ?7"
        " WHERE EXISTS (SELECT 1 FROM passages WHERE digest = ?4)",
        SQL_ARGS(sql_text(object->name.text), sql_text(place), sql_digest(&object->key),
                 sql_digest(&object->passage), sql_size(object->n_bytes),
                 sql_int((int64_t)(object->cost_ms * 1e3)), sql_int(engram_epoch_us())),
        wanted, err);
}

engram_status engram_cold_confirm(engram_store *store, const char *place,
                                  const engram_cold_object *object, bool *wanted, engram_error *err)
{
    sql_value name = sql_text(object->name.text);
    engram_status st = engram_sql_change(
        store, "UPDATE cold SET state = " STORED " WHERE name = ?1 AND state = " ANNOUNCED,
        SQL_ARGS(name), wanted, err);
    if (st != ENGRAM_OK) return st;
    /* Whoever condemned it may have struck it off before it arrived. */
    if (!*wanted) return engram_cold_condemn_stray(store, place, object, err);
    return engram_sql_run(
        store,
        "UPDATE cold SET state = " CONDEMNED " WHERE passage = ?1 AND key = ?2 AND name != ?3",
        SQL_ARGS(sql_digest(&object->passage), sql_digest(&object->key), name), err);
}

static engram_cold_object object_of(const sql_rows *rows)
{
    engram_cold_object object = {.n_bytes = sql_column_size(rows, 1),
                                 .cost_ms = (double)sql_column_int(rows, 2) / 1e3,
                                 .key = sql_column_digest(rows, 4),
                                 .passage = sql_column_digest(rows, 5)};
    snprintf(object.name.text, sizeof object.name.text, "%s", sql_column_text(rows, 0));
    return object;
}

engram_status engram_cold_collect(sql_rows rows, engram_buffer *objects, engram_error *err)
{
    while (engram_sql_next(&rows)) {
        engram_cold_object object = object_of(&rows);
        engram_buffer_put(objects, &object, sizeof object);
    }
    return engram_sql_end(&rows, engram_buffer_status(objects, err), err);
}

engram_status engram_cold_find(engram_store *store, const engram_digest *passage,
                               const engram_digest *key, engram_cold_object *out,
                               engram_buffer *place, engram_error *err)
{
    sql_rows rows = engram_sql_query(
        store, SELECT_OBJECTS " WHERE passage = ?1 AND key = ?2 AND state = " STORED,
        SQL_ARGS(sql_digest(passage), sql_digest(key)));
    *out = (engram_cold_object){0};
    if (engram_sql_next(&rows)) {
        *out = object_of(&rows);
        engram_buffer_puts(place, sql_column_text(&rows, 3));
    }
    return engram_sql_end(&rows, engram_buffer_status(place, err), err);
}

engram_status engram_cold_use(engram_store *store, const engram_cold_name *name, engram_error *err)
{
    return engram_sql_run(store, "UPDATE cold SET used = ?2 WHERE name = ?1",
                          SQL_ARGS(sql_text(name->text), sql_int(engram_epoch_us())), err);
}

engram_status engram_cold_list(engram_store *store, const char *place, engram_buffer *objects,
                               engram_error *err)
{
    return engram_cold_collect(
        engram_sql_query(store, SELECT_OBJECTS " WHERE state = " STORED " AND place = ?1",
                         SQL_ARGS(sql_text(place))),
        objects, err);
}

engram_status engram_cold_next_place(engram_store *store, engram_cold_state state,
                                     engram_buffer *place, engram_error *err)
{
    engram_buffer next = {0};
    sql_rows rows =
        engram_sql_query(store, "SELECT min(place) FROM cold WHERE state = ?2 AND place > ?1",
                         SQL_ARGS(sql_text(engram_buffer_text(place)), sql_int(state)));
    if (engram_sql_next(&rows)) engram_buffer_puts(&next, sql_column_text(&rows, 0));
    engram_status st = engram_sql_end(&rows, engram_buffer_status(&next, err), err);
    engram_buffer_free(place);
    *place = next;
    return st;
}

engram_status engram_cold_count(engram_store *store, engram_stats *stats, engram_error *err)
{
    sql_rows rows = engram_sql_query(store,
                                     "SELECT count(*), CAST(sum(n_bytes) AS BIGINT),"
                                     " (SELECT count(*) FROM cold WHERE state = " CONDEMNED ")"
                                     " FROM cold WHERE state = " STORED,
                                     NULL);
    if (engram_sql_next(&rows)) {
        stats->n_cold_kv = sql_column_size(&rows, 0);
        stats->n_cold_kv_bytes = sql_column_size(&rows, 1);
        stats->n_cold_to_remove = sql_column_size(&rows, 2);
    }
    return engram_sql_end(&rows, ENGRAM_OK, err);
}
