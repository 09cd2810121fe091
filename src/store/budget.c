/* How much KV may be stored, and what goes when there is more.
 *
 * Passages and prefixes are each owed half of the budget, and may use what the other leaves. Within
 * a kind, the least worth goes first. */
#include "store/blobs.h"
#include "store/kv_internal.h"

#define GIB ((uint64_t)1 << 30)
#define MAX_DEFAULT (64 * GIB)
#define UNSEEN_DEFAULT (16 * GIB) /* on a server, whose disk cannot be measured */

typedef struct {
    uint64_t budget;
    uint64_t used[2]; /* by kind */
} account;

void engram_store_set_budget(engram_store *store, uint64_t n_bytes)
{
    store->budget = n_bytes < INT64_MAX ? n_bytes : INT64_MAX;
}

engram_status engram_store_keep_budget(engram_store *store, engram_error *err)
{
    if (store->budget == 0) return ENGRAM_OK;
    return engram_sql_run(store, "INSERT INTO settings VALUES('kv_budget', ?1)" SQL_OR_SET,
                          SQL_ARGS(sql_size(store->budget)), err);
}

static engram_status fit_to_disk(engram_store *store, account *a, engram_error *err)
{
    uint64_t room = 0;
    engram_status st = store->backend->blobs->room(store, &room, err);
    /* What KV already takes counts as free, or the budget would shrink as it was used. */
    room += a->used[ENGRAM_KV_PASSAGE] + a->used[ENGRAM_KV_PREFIX];
    if (a->budget == 0) a->budget = room / 4 < MAX_DEFAULT ? room / 4 : MAX_DEFAULT;
    uint64_t most = room > ENGRAM_DISK_RESERVE ? room - ENGRAM_DISK_RESERVE : 0;
    if (a->budget > most) a->budget = most;
    return st;
}

static engram_status take_account(engram_store *store, account *out, engram_error *err)
{
    static const char sql[] = "SELECT sum(n_bytes) FILTER (WHERE kind = 0),"
                              " sum(n_bytes) FILTER (WHERE kind = 1),"
                              " " SQL_SETTING("'kv_budget'") " FROM kv_usage";
    sql_rows rows = engram_sql_query(store, sql, NULL);
    *out = (account){0};
    if (engram_sql_next(&rows))
        *out = (account){sql_column_size(&rows, 2),
                         {sql_column_size(&rows, 0), sql_column_size(&rows, 1)}};
    engram_status st = engram_sql_end(&rows, ENGRAM_OK, err);
    if (store->budget) out->budget = store->budget;
    if (st != ENGRAM_OK) return st;
    if (store->backend->blobs->room) return fit_to_disk(store, out, err);
    if (out->budget == 0) out->budget = UNSEEN_DEFAULT;
    return ENGRAM_OK;
}

engram_status engram_store_budget(engram_store *store, uint64_t *out, engram_error *err)
{
    account a;
    engram_status st = take_account(store, &a, err);
    *out = a.budget;
    return st;
}

static bool fits(const account *a)
{
    return a->used[ENGRAM_KV_PASSAGE] + a->used[ENGRAM_KV_PREFIX] <= a->budget;
}

/* Evicts until the account fits, from whichever kind has more, or until that would take an entry of
 * the `protected` kind that is worth `floor` or more. */
static engram_status evict(engram_store *store, account *a, engram_kv_kind protected, int64_t floor,
                           uint64_t *n_freed, engram_error *err)
{
    engram_status st = ENGRAM_OK;
    for (uint64_t freed = 1; st == ENGRAM_OK && freed > 0 && !fits(a);) {
        engram_kv_kind kind = a->used[ENGRAM_KV_PREFIX] > a->used[ENGRAM_KV_PASSAGE]
                                  ? ENGRAM_KV_PREFIX
                                  : ENGRAM_KV_PASSAGE;
        freed = 0;
        st = engram_kv_delete(
            store,
            "DELETE FROM kv WHERE key = (SELECT key FROM kv WHERE kind = ?1"
            " AND worth < ?2 ORDER BY worth LIMIT 1)" RETURNING_KV,
            SQL_ARGS(sql_int(kind), sql_int(kind == protected ? floor : INT64_MAX)), &freed, err);
        a->used[kind] -= freed;
        *n_freed += freed;
    }
    return st;
}

engram_status engram_kv_admit(engram_store *store, engram_kv_kind kind, int64_t worth,
                              uint64_t size, bool *admitted, engram_error *err)
{
    account a;
    uint64_t n_freed = 0;
    engram_status st = take_account(store, &a, err);
    a.used[kind] += size;
    if (st == ENGRAM_OK && size <= a.budget) st = evict(store, &a, kind, worth, &n_freed, err);
    *admitted = fits(&a);
    return st;
}

engram_status engram_store_trim(engram_store *store, uint64_t *n_freed, engram_error *err)
{
    account a;
    engram_status st = take_account(store, &a, err);
    return st == ENGRAM_OK ? evict(store, &a, ENGRAM_KV_PASSAGE, INT64_MAX, n_freed, err) : st;
}
