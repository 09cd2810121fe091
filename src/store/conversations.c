#include "store/conversations.h"

#include "store/documents.h"
#include "store/kv.h"
#include "store/sql.h"

#define SELECT_CONVERSATIONS "SELECT id, name, system, n_turns, modified FROM conversations"

engram_status engram_store_each_conversation(engram_store *store, const char *name,
                                             engram_stored_conversation_fn *visit, void *user,
                                             engram_error *err)
{
    static const char one[] = SELECT_CONVERSATIONS " WHERE name = ?1";
    static const char all[] = SELECT_CONVERSATIONS " ORDER BY name";
    const sql_value *args = SQL_ARGS(sql_text(name));
    sql_rows rows = engram_sql_query(store, name ? one : all, name ? args : NULL);
    engram_status st = ENGRAM_OK;
    while (st == ENGRAM_OK && engram_sql_next(&rows)) {
        engram_stored_conversation conversation = {
            .id = sql_column_int(&rows, 0),
            .name = sql_column_text(&rows, 1),
            .system = sql_column_text(&rows, 2),
            .n_turns = sql_column_size(&rows, 3),
            .modified = sql_column_int(&rows, 4),
        };
        st = visit(&conversation, user, err);
    }
    return engram_sql_end(&rows, st, err);
}

engram_status engram_store_extend_conversation(engram_store *store,
                                               engram_stored_conversation *conversation,
                                               uint64_t n_more, engram_error *err)
{
    static const char begin[] = "INSERT INTO conversations(system, n_turns, modified, name)"
                                " VALUES(?1, ?2, ?3, ?4) ON CONFLICT(name) DO NOTHING RETURNING id";
    static const char extend[] = "UPDATE conversations SET system = ?1, n_turns = ?2, modified = ?3"
                                 " WHERE id = ?4 AND n_turns = ?5 RETURNING id";
    engram_stored_conversation *c = conversation;
    int64_t id = 0;
    engram_status st = engram_sql_scalar(
        store, c->id ? extend : begin,
        SQL_ARGS(sql_text(c->system), sql_size(c->n_turns + n_more), sql_int(c->modified),
                 c->id ? sql_int(c->id) : sql_text(c->name), sql_size(c->n_turns)),
        &id, err);
    if (st != ENGRAM_OK) return st;
    if (!id)
        return engram_fail(err, ENGRAM_ERR_CONFLICT,
                           "another writer has changed the conversation \"%s\"; open it again to "
                           "go on from there",
                           c->name);
    c->id = id;
    c->n_turns += n_more;
    return ENGRAM_OK;
}

engram_status engram_store_put_turn(engram_store *store, int64_t conversation,
                                    const engram_stored_turn *turn, engram_error *err)
{
    int64_t found = 0;
    engram_status st = engram_sql_scalar(store, "SELECT id FROM conversations WHERE id = ?1",
                                         SQL_ARGS(sql_int(conversation)), &found, err);
    if (st == ENGRAM_OK && !found)
        return engram_fail(err, ENGRAM_ERR_CONFLICT, "the conversation has been forgotten");
    for (int role = 0; st == ENGRAM_OK && role < ENGRAM_N_ROLES; role++)
        if (turn->documents[role])
            st =
                engram_sql_run(store,
                               "INSERT INTO messages(document, conversation, turn, role, time)"
                               " VALUES(?1, ?2, ?3, ?4, ?5)",
                               SQL_ARGS(sql_int(turn->documents[role]), sql_int(conversation),
                                        sql_size(turn->number), sql_int(role), sql_int(turn->time)),
                               err);
    return st;
}

engram_status engram_store_list_turns(engram_store *store, int64_t conversation, uint64_t first,
                                      uint64_t last, engram_buffer *out, engram_error *err)
{
    sql_rows rows = engram_sql_query(
        store,
        "SELECT turn, min(time), max(document * (1 - role)), max(document * role) FROM messages"
        " WHERE conversation = ?1 AND turn BETWEEN ?2 AND ?3 GROUP BY turn ORDER BY turn",
        SQL_ARGS(sql_int(conversation), sql_size(first), sql_size(last)));
    while (engram_sql_next(&rows)) {
        engram_stored_turn turn = {sql_column_size(&rows, 0),
                                   sql_column_int(&rows, 1),
                                   {sql_column_int(&rows, 2), sql_column_int(&rows, 3)}};
        engram_buffer_put(out, &turn, sizeof turn);
    }
    return engram_sql_end(&rows, engram_buffer_status(out, err), err);
}

engram_status engram_store_release_turns(engram_store *store, int64_t conversation, uint64_t first,
                                         uint64_t *n_freed, engram_error *err)
{
    engram_buffer ids = {0};
    /* Few documents have exact KV, and a conversation may have very many messages. */
    sql_rows rows =
        engram_sql_query(store,
                         "SELECT DISTINCT m.document FROM sources s CROSS JOIN messages m"
                         " WHERE m.document = s.document AND conversation = ?1"
                         " AND turn < ?2",
                         SQL_ARGS(sql_int(conversation), sql_size(first)));
    engram_status st = engram_sql_collect_ids(rows, &ids, err);
    for (size_t i = 0; st == ENGRAM_OK && i < ids.size / sizeof(int64_t); i++)
        st = engram_store_unlink_prefixes(store, ((int64_t *)ids.data)[i], NULL, n_freed, err);
    engram_buffer_free(&ids);
    return st;
}

engram_status engram_store_withdraw_message(engram_store *store, int64_t document,
                                            uint64_t *n_freed, engram_error *err)
{
    int64_t conversation = 0;
    engram_status st =
        engram_sql_scalar(store, "DELETE FROM messages WHERE document = ?1 RETURNING conversation",
                          SQL_ARGS(sql_int(document)), &conversation, err);
    if (st != ENGRAM_OK || !conversation) return st;
    return engram_store_release_turns(store, conversation, INT64_MAX, n_freed, err);
}

engram_status engram_store_note_recall(engram_store *store, int64_t conversation, int64_t document,
                                       engram_error *err)
{
    if (store->is_before_v7) return ENGRAM_OK;
    return engram_sql_run(store, "INSERT INTO recalls VALUES(?1, ?2) ON CONFLICT DO NOTHING",
                          SQL_ARGS(sql_int(document), sql_int(conversation)), err);
}

engram_status engram_store_withdraw_recalls(engram_store *store, int64_t document,
                                            uint64_t *n_freed, engram_error *err)
{
    static const char seen[] = "SELECT conversation FROM recalls WHERE document IN (?1, 0)";
    static const char any[] = "SELECT id FROM conversations WHERE ?1 > 0";
    const sql_value *args = SQL_ARGS(sql_int(document));
    engram_buffer ids = {0};
    engram_status st = engram_sql_collect_ids(
        engram_sql_query(store, store->is_before_v7 ? any : seen, args), &ids, err);
    for (size_t i = 0; st == ENGRAM_OK && i < ids.size / sizeof(int64_t); i++)
        st = engram_store_release_turns(store, ((int64_t *)ids.data)[i], INT64_MAX, n_freed, err);
    if (st == ENGRAM_OK && ids.size > 0 && !store->is_before_v7)
        st = engram_sql_run(store, "DELETE FROM recalls WHERE document IN (?1, 0)", args, err);
    engram_buffer_free(&ids);
    return st;
}

engram_status engram_store_remove_conversation(engram_store *store, int64_t conversation,
                                               engram_tally *tally, engram_error *err)
{
    const sql_value *args = SQL_ARGS(sql_int(conversation));
    engram_buffer ids = {0};
    sql_rows rows = engram_sql_query(
        store, "DELETE FROM messages WHERE conversation = ?1 RETURNING document", args);
    engram_status st = engram_sql_collect_ids(rows, &ids, err);
    if (st == ENGRAM_OK) st = engram_store_remove_documents(store, &ids, tally, err);
    if (st == ENGRAM_OK && !store->is_before_v7)
        st = engram_sql_run(store, "DELETE FROM recalls WHERE conversation = ?1", args, err);
    if (st == ENGRAM_OK)
        st = engram_sql_run(store, "DELETE FROM conversations WHERE id = ?1", args, err);
    engram_buffer_free(&ids);
    return st;
}

engram_status engram_store_converses(engram_store *store, bool *out, engram_error *err)
{
    int64_t one = 0;
    engram_status st =
        engram_sql_scalar(store, "SELECT 1 FROM conversations LIMIT 1", NULL, &one, err);
    *out = one == 1;
    return st;
}

engram_status engram_store_is_message(engram_store *store, int64_t document, bool *out,
                                      engram_error *err)
{
    int64_t one = 0;
    engram_status st = engram_sql_scalar(store, "SELECT 1 FROM messages WHERE document = ?1",
                                         SQL_ARGS(sql_int(document)), &one, err);
    *out = one == 1;
    return st;
}
