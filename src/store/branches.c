#include "store/branches.h"

#include "base/number.h"
#include "store/kv_internal.h"

#define BRANCHES                                                                                   \
    "SELECT key, stem, role, first, tokens, n_bytes, cost_us FROM branches JOIN kv USING(key)"
#define AT_FORK BRANCHES " WHERE parent = ?1 AND bank = ?2"

static sql_value tokens_of(const engram_fork *fork)
{
    return sql_blob(fork->tokens, fork->n_tokens * sizeof *fork->tokens);
}

static size_t count_common(sql_value a, sql_value b)
{
    const uint8_t *x = a.bytes, *y = b.bytes;
    size_t n = 0;
    while (n < engram_min(a.size, b.size) && x[n] == y[n]) n++;
    return n / sizeof(int32_t);
}

static engram_status take_branch(sql_rows rows, sql_value wanted, engram_branch *out,
                                 engram_error *err)
{
    *out = (engram_branch){0};
    if (engram_sql_next(&rows)) {
        sql_value tokens = sql_column_blob(&rows, 4);
        *out = (engram_branch){.key = sql_column_digest(&rows, 0),
                               .stem = sql_column_digest(&rows, 1),
                               .role = (int)sql_column_int(&rows, 2),
                               .first = sql_column_size(&rows, 3),
                               .end = tokens.size / sizeof(int32_t),
                               .n_common = count_common(tokens, wanted),
                               .n_bytes = sql_column_size(&rows, 5),
                               .cost_ms = (double)sql_column_int(&rows, 6) / 1e3};
    }
    return engram_sql_end(&rows, ENGRAM_OK, err);
}

/* In sorted order, whatever shares most with some tokens lies just before or just after them. */
static const char before[] = AT_FORK " AND tokens <= ?3 ORDER BY tokens DESC LIMIT 1";
static const char after[] = AT_FORK " AND tokens > ?3 ORDER BY tokens LIMIT 1";

static engram_status neighbour(engram_store *store, const char *side, const engram_fork *fork,
                               engram_branch *out, engram_error *err)
{
    const sql_value *args =
        SQL_ARGS(sql_digest(&fork->parent), sql_int(fork->bank), tokens_of(fork));
    return take_branch(engram_sql_query(store, side, args), tokens_of(fork), out, err);
}

engram_status engram_store_nearest_branch(engram_store *store, const engram_fork *fork,
                                          engram_branch *out, engram_error *err)
{
    engram_branch other = {0};
    engram_status st = neighbour(store, before, fork, out, err);
    if (st == ENGRAM_OK && out->n_common < fork->n_tokens)
        st = neighbour(store, after, fork, &other, err);
    if (other.n_common > out->n_common) *out = other;
    if (out->n_common == 0) *out = (engram_branch){0};
    return st;
}

engram_status engram_store_branch_within(engram_store *store, const engram_fork *fork,
                                         engram_branch *out, engram_error *err)
{
    for (engram_fork rest = *fork; rest.n_tokens > 0; rest.n_tokens = out->n_common) {
        engram_status st = neighbour(store, before, &rest, out, err);
        if (st != ENGRAM_OK || out->n_common == out->end) return st;
    }
    *out = (engram_branch){0};
    return ENGRAM_OK;
}

engram_status engram_store_latest_branch(engram_store *store, const engram_digest *parent, int bank,
                                         engram_buffer *tokens, engram_error *err)
{
    sql_rows rows =
        engram_sql_query(store, AT_FORK " ORDER BY worth + first DESC, first DESC LIMIT 1",
                         SQL_ARGS(sql_digest(parent), sql_int(bank)));
    if (engram_sql_next(&rows)) {
        sql_value found = sql_column_blob(&rows, 4);
        engram_buffer_put(tokens, found.bytes, found.size - found.size % sizeof(int32_t));
    }
    return engram_sql_end(&rows, engram_buffer_status(tokens, err), err);
}

engram_status engram_store_get_branch(engram_store *store, const engram_digest *key,
                                      engram_branch *out, engram_error *err)
{
    const sql_value *args = SQL_ARGS(sql_digest(key));
    return take_branch(engram_sql_query(store, BRANCHES " WHERE key = ?1", args), sql_blob("", 0),
                       out, err);
}

engram_status engram_store_put_branch(engram_store *store, const engram_fork *fork,
                                      const engram_branch *branch, engram_error *err)
{
    /* Replacing it makes it the newest. */
    static const char *const steps[] = {
        "DELETE FROM branches WHERE key = ?1",
        ("INSERT INTO branches(key, parent, bank, tokens, first, role, stem)"
         " SELECT key, ?2, ?3, ?4, ?5, ?6, ?7 FROM kv WHERE key = ?1"),
    };
    return engram_sql_run_all(store, steps, ENGRAM_COUNT(steps),
                              SQL_ARGS(sql_digest(&branch->key), sql_digest(&fork->parent),
                                       sql_int(fork->bank), tokens_of(fork),
                                       sql_size(branch->first), sql_int(branch->role),
                                       sql_digest(&branch->stem)),
                              err);
}

engram_status engram_store_cut_branch(engram_store *store, const engram_digest *key,
                                      engram_error *err)
{
    return engram_kv_delete(
        store,
        "DELETE FROM kv WHERE key IN"
        " (SELECT ?1 UNION SELECT key FROM branches WHERE stem = ?1)" RETURNING_KV,
        SQL_ARGS(sql_digest(key)), NULL, err);
}

engram_status engram_store_prune_branch(engram_store *store, const engram_digest *key,
                                        size_t n_kept, engram_error *err)
{
    return engram_kv_delete(store,
                            "DELETE FROM kv WHERE key IN (SELECT key FROM branches WHERE stem = ?1"
                            " ORDER BY rowid DESC LIMIT 2147483647 OFFSET ?2)" RETURNING_KV,
                            SQL_ARGS(sql_digest(key), sql_size(n_kept)), NULL, err);
}

engram_status engram_store_cut_all_branches(engram_store *store, uint64_t *n_freed,
                                            engram_error *err)
{
    return engram_kv_delete(store,
                            "DELETE FROM kv WHERE key IN (SELECT key FROM branches)" RETURNING_KV,
                            NULL, n_freed, err);
}
