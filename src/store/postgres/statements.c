/* Prepared statements, with values in binary both ways. Results are fetched whole, so that whoever
 * is going through one may run other statements. */
#include "store/postgres/internal.h"

#include "base/number.h"

#include <stdio.h>
#include <stdlib.h>

enum { MAX_ARGS = 12, RUNS_AT_ONCE = 128 };

typedef struct {
    const char *sql;
    Oid types[MAX_ARGS];
} signature;

typedef struct {
    char text[24];
} statement_name;

typedef struct {
    signature signature;
    int n_args;
    const char *values[MAX_ARGS];
    int sizes[MAX_ARGS];
    uint64_t integers[MAX_ARGS];

    size_t first, n_results; /* the runs that are in hand */
    PGresult *results[RUNS_AT_ONCE];
    int row;
    engram_error fault;
} query;

static void bind(query *q, int index, sql_value value)
{
    static const Oid types[] = {[SQL_INTEGER] = PG_INT8,
                                [SQL_TEXT] = PG_TEXT,
                                [SQL_BLOB] = PG_BYTEA,
                                [SQL_NATIVE] = PG_INFERRED};
    bool is_integer = value.type == SQL_INTEGER;
    q->signature.types[index] = types[value.type];
    q->integers[index] = __builtin_bswap64((uint64_t)value.integer);
    q->values[index] = is_integer ? (const void *)&q->integers[index] : value.bytes;
    q->sizes[index] = (int)(is_integer ? sizeof *q->integers : value.size);
}

static engram_status bind_all(query *q, const sql_rows *rows, engram_error *err)
{
    if (rows->ids) bind(q, q->n_args++, sql_int(0));
    for (const sql_value *arg = rows->args; arg->type != SQL_END; arg++) {
        if (q->n_args == MAX_ARGS || arg->size > INT32_MAX)
            return engram_fail(err, ENGRAM_ERR_LIMIT, "%s: too much for PostgreSQL to take at once",
                               rows->store->path);
        bind(q, q->n_args++, *arg);
    }
    return ENGRAM_OK;
}

/* No statement has a question mark for any other purpose. */
static char *with_dollars(const char *sql)
{
    char *copy = strdup(sql);
    for (char *mark = copy; mark && (mark = strchr(mark, '?'));) *mark = '$';
    return copy;
}

static engram_status prepare(engram_store *store, const query *q, statement_name *name,
                             engram_error *err)
{
    pg_connection *c = pg_of(store);
    const signature *known = c->prepared.data, *wanted = &q->signature;
    size_t i = 0, n = c->prepared.size / sizeof *known;
    while (i < n && (known[i].sql != wanted->sql ||
                     memcmp(known[i].types, wanted->types, sizeof wanted->types) != 0))
        i++;
    snprintf(name->text, sizeof name->text, "e%zu", i);
    if (i < n) return ENGRAM_OK;

    char *sql = with_dollars(wanted->sql);
    if (!sql) return engram_fail_nomem(err);
    bool sent = engram_pq.sendPrepare(c->link, name->text, sql, q->n_args, wanted->types);
    free(sql);
    engram_status st = engram_postgres_collect(store, sent, NULL, err);
    if (st != ENGRAM_OK) return st;
    engram_buffer_put(&c->prepared, wanted, sizeof *wanted);
    if (!c->prepared.failed) return ENGRAM_OK;
    engram_postgres_disconnect(store); /* or the name would be used twice */
    return engram_fail_nomem(err);
}

static bool send_run(const sql_rows *rows, const statement_name *name, size_t run)
{
    static const int binary[MAX_ARGS] = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
    query *q = rows->statement;
    if (rows->ids) bind(q, 0, sql_int(rows->ids[run]));
    return engram_pq.sendQueryPrepared(pg_of(rows->store)->link, name->text, q->n_args, q->values,
                                       q->sizes, binary, *binary);
}

static void clear_results(query *q)
{
    for (size_t i = 0; i < q->n_results; i++) {
        engram_pq.clear(q->results[i]);
        q->results[i] = NULL;
    }
}

static engram_status send_runs(engram_store *store, void *user, engram_error *err)
{
    const sql_rows *rows = user;
    query *q = rows->statement;
    statement_name name;
    clear_results(q);
    q->first = rows->run;
    q->n_results = engram_min(RUNS_AT_ONCE, rows->n_runs - q->first);
    engram_status st = prepare(store, q, &name, err);
    if (st != ENGRAM_OK) return st;
    if (q->n_results == 1)
        return engram_postgres_collect(store, send_run(rows, &name, q->first), q->results, err);

    bool sent = engram_pq.enterPipelineMode(pg_of(store)->link);
    for (size_t i = 0; sent && i < q->n_results; i++) sent = send_run(rows, &name, q->first + i);
    return sent ? engram_postgres_collect_all(store, q->results, q->n_results, err)
                : engram_postgres_collect(store, false, NULL, err);
}

static void fetch(sql_rows *rows)
{
    query *q = rows->statement;
    rows->code = (int)engram_postgres_exchange(rows->store, send_runs, rows, &q->fault);
}

static void start(sql_rows *rows, const char *sql)
{
    query *q = rows->statement = calloc(1, sizeof *q);
    rows->code = ENGRAM_ERR_NOMEM;
    if (!q) return;
    q->signature.sql = sql;
    q->row = -1;
    rows->code = (int)bind_all(q, rows, &q->fault);
    if (rows->code == ENGRAM_OK) fetch(rows);
}

static PGresult **current(const sql_rows *rows)
{
    query *q = rows->statement;
    return &q->results[rows->run - q->first];
}

static bool next(sql_rows *rows)
{
    query *q = rows->statement;
    while (rows->code == ENGRAM_OK) {
        if (q->row + 1 < engram_pq.ntuples(*current(rows))) {
            q->row++;
            return true;
        }
        if (rows->run + 1 == rows->n_runs) break;
        q->row = -1;
        if (++rows->run == q->first + q->n_results) fetch(rows);
    }
    return false;
}

static engram_status finish(sql_rows *rows, engram_status outcome, engram_error *err)
{
    query *q = rows->statement;
    if (!q) return outcome == ENGRAM_OK ? engram_fail_nomem(err) : outcome;
    if (rows->code == ENGRAM_OK)
        rows->n_changed = strtoull(engram_pq.cmdTuples(*current(rows)), NULL, 10);
    else if (outcome == ENGRAM_OK)
        outcome = engram_fail(err, (engram_status)rows->code, "%s", q->fault.message);
    clear_results(q);
    free(q);
    return outcome;
}

static sql_value blob(const sql_rows *rows, int column)
{
    const PGresult *result = *current(rows);
    int row = ((const query *)rows->statement)->row;
    if (engram_pq.getisnull(result, row, column)) return sql_blob(NULL, 0);
    return sql_blob(engram_pq.getvalue(result, row, column),
                    (size_t)engram_pq.getlength(result, row, column));
}

static int64_t integer(const sql_rows *rows, int column)
{
    sql_value value = blob(rows, column);
    return engram_wire_integer(engram_pq.ftype(*current(rows), column), value.bytes, value.size);
}

/* libpq puts a NUL after every value. */
static const char *text(const sql_rows *rows, int column)
{
    const char *value = blob(rows, column).bytes;
    return value ? value : "";
}

static void release(void *result)
{
    engram_pq.clear(result);
}

engram_mapping engram_postgres_take_column(sql_rows *rows, int column)
{
    sql_value value = blob(rows, column);
    engram_mapping mapping = {value.bytes, value.size, release, *current(rows)};
    *current(rows) = NULL;
    return mapping;
}

static engram_status insert(engram_store *store, const char *sql, const sql_value *args,
                            int64_t *id, engram_error *err)
{
    engram_status st = engram_sql_run(store, sql, args, err);
    return st == ENGRAM_OK ? engram_sql_scalar(store, "SELECT lastval()", NULL, id, err) : st;
}

static engram_status scan(engram_store *store, const char *sql, sql_row_fn *visit, void *user,
                          engram_error *err)
{
    char *declaration = engram_format("DECLARE scan NO SCROLL CURSOR FOR %s", sql);
    engram_status st =
        declaration ? engram_sql_script(store, declaration, err) : engram_fail_nomem(err);
    free(declaration);
    for (bool more = true; st == ENGRAM_OK && more;) {
        sql_rows rows = engram_sql_query(store, "FETCH 256 FROM scan", NULL);
        for (more = false; st == ENGRAM_OK && next(&rows); more = true)
            st = visit(&rows, user, err);
        st = finish(&rows, st, err);
    }
    /* After a failure, undoing the transaction closes it. */
    return st == ENGRAM_OK ? engram_sql_script(store, "CLOSE scan", err) : st;
}

const engram_statement_ops engram_postgres_statements = {
    start, next, finish, integer, text, blob, engram_postgres_script, insert, scan};
