/* The link to the server: making it, waiting on it, and saying what went wrong with it. */
#include "store/postgres/internal.h"

#include <poll.h>
#include <sys/socket.h>

enum { POLL_MS = 100, GRACE_MS = 2000 };

/* Every statement is written for an index, and is planned once: a plan that scanned a table while
 * it was small would be kept while one transaction made it large. The keepalives free the turn and
 * the leases of a host that has vanished, and the timeout does so while a reply is on its way to
 * it. */
static const char session[] =
    "SET enable_seqscan = off; SET jit = off; SET default_transaction_isolation = 'read committed';"
    "SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 3;"
    "SET tcp_user_timeout = 60000;"
    "SELECT set_config('synchronous_commit', 'on', false)"
    " WHERE current_setting('synchronous_commit') = 'off';"
    "SELECT pg_advisory_lock(" PG_LOCKS ", pg_backend_pid());" PG_SET_PATH;

void engram_postgres_disconnect(engram_store *store)
{
    pg_connection *c = pg_of(store);
    if (c->link) engram_pq.finish(c->link);
    c->link = NULL;
    engram_buffer_free(&c->prepared);
}

/* libpq's further lines are guesses at the cause. */
static engram_status fail_link(engram_store *store, const char *event, const char *detail,
                               engram_error *err)
{
    engram_error_set(err, ENGRAM_ERR_NETWORK, "%s: %s PostgreSQL: %.*s", store->path, event,
                     (int)strcspn(detail, "\n"), detail);
    engram_postgres_disconnect(store);
    return engram_cancelled(store->observer) ? engram_poll(store->observer, err)
                                             : ENGRAM_ERR_NETWORK;
}

static engram_status status_of(const char *state)
{
    static const struct {
        const char *start;
        engram_status status;
    } states[] = {
        {"22", ENGRAM_ERR_INVALID},    {"53100", ENGRAM_ERR_FULL},    {"54", ENGRAM_ERR_LIMIT},
        {"XX001", ENGRAM_ERR_CORRUPT}, {"XX002", ENGRAM_ERR_CORRUPT},
    };
    for (size_t i = 0; i < ENGRAM_COUNT(states); i++)
        if (strncmp(state, states[i].start, strlen(states[i].start)) == 0) return states[i].status;
    return ENGRAM_ERR_IO;
}

/* Only an error from the server leaves the link in a state that is known. `result` may be NULL. */
static engram_status fail(engram_store *store, const PGresult *result, engram_error *err)
{
    PGconn *link = pg_of(store)->link;
    const char *state = engram_pq.resultErrorField(result, PG_DIAG_SQLSTATE);
    const char *message = engram_pq.resultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    if (!message) message = engram_pq.errorMessage(link);
    if (!state || engram_pq.status(link) != CONNECTION_OK)
        return fail_link(store, "lost the connection to", message, err);
    engram_status st = status_of(state);
    store->is_damaged |= st == ENGRAM_ERR_CORRUPT;
    return engram_fail(err, st, "%s: PostgreSQL: %s", store->path, message);
}

/* An interruption lets work be committed, but does not wait long for a server that is silent. */
static PGresult *await(const engram_store *store)
{
    PGconn *link = pg_of(store)->link;
    for (int grace = GRACE_MS; engram_pq.isBusy(link);) {
        struct pollfd socket = {engram_pq.socket(link), POLLIN};
        if (poll(&socket, 1, POLL_MS) == 0 && engram_cancelled(store->observer)) grace -= POLL_MS;
        if (grace <= 0) shutdown(socket.fd, SHUT_RDWR);
        if (!engram_pq.consumeInput(link)) break;
    }
    return engram_pq.getResult(link);
}

static bool is_fine(const PGresult *result)
{
    ExecStatusType status = engram_pq.resultStatus(result);
    return status == PGRES_TUPLES_OK || status == PGRES_COMMAND_OK;
}

/* A command's first failure, or else its last result. */
static PGresult *await_command(const engram_store *store)
{
    PGresult *kept = await(store);
    for (PGresult *next;
         kept && engram_pq.status(pg_of(store)->link) == CONNECTION_OK && (next = await(store));) {
        bool replaces = is_fine(kept);
        engram_pq.clear(replaces ? kept : next);
        if (replaces) kept = next;
    }
    return kept;
}

engram_status engram_postgres_collect(engram_store *store, bool sent, PGresult **out,
                                      engram_error *err)
{
    PGresult *result = sent ? await_command(store) : NULL;
    engram_status st = is_fine(result) ? ENGRAM_OK : fail(store, result, err);
    if (st == ENGRAM_OK && out)
        *out = result;
    else
        engram_pq.clear(result);
    return st;
}

engram_status engram_postgres_collect_all(engram_store *store, PGresult **out, size_t n,
                                          engram_error *err)
{
    PGconn *link = pg_of(store)->link;
    if (!engram_pq.pipelineSync(link)) return fail(store, NULL, err);
    for (size_t i = 0; i < n; i++) out[i] = await_command(store);
    engram_pq.clear(await(store)); /* of the sync */
    if (!engram_pq.exitPipelineMode(link)) return fail(store, NULL, err);
    for (size_t i = 0; i < n; i++)
        if (!is_fine(out[i])) return fail(store, out[i], err);
    return ENGRAM_OK;
}

static engram_status send_script(engram_store *store, void *sql, engram_error *err)
{
    return engram_postgres_collect(store, engram_pq.sendQuery(pg_of(store)->link, sql), NULL, err);
}

engram_status engram_postgres_script(engram_store *store, const char *sql, engram_error *err)
{
    return engram_postgres_exchange(store, send_script, (void *)sql, err);
}

/* libpq would print them. */
static void ignore_notice(void *user, const char *message)
{
    (void)user, (void)message;
}

/* libpq's own message would quote the part at fault, which may be the password. */
static engram_status check_url(const engram_store *store, engram_error *err)
{
    PQconninfoOption *options = engram_pq.conninfoParse(pg_of(store)->url, NULL);
    if (!options)
        return engram_fail(err, ENGRAM_ERR_INVALID,
                           "%s: not a PostgreSQL URL: a parameter is unknown, or a character such "
                           "as %% or & needs percent-encoding",
                           store->path);
    engram_pq.conninfoFree(options);
    return ENGRAM_OK;
}

static engram_status start_session(engram_store *store, engram_error *err)
{
    PGconn *link = pg_of(store)->link;
    engram_pq.setNoticeProcessor(link, ignore_notice, NULL);
    const char *encoding = engram_pq.parameterStatus(link, "server_encoding");
    if (encoding && strcmp(encoding, "UTF8") != 0)
        return engram_fail(err, ENGRAM_ERR_UNSUPPORTED,
                           "%s: the database is in %s; make one with `createdb --encoding UTF8 "
                           "--template template0`",
                           store->path, encoding);
    return send_script(store, (void *)session, err);
}

static engram_status connect_to(engram_store *store, engram_error *err)
{
    pg_connection *c = pg_of(store);
    engram_status st = check_url(store, err);
    if (st != ENGRAM_OK) return st;
    /* The URL overrides what comes before it. */
    static const char *const names[] = {"fallback_application_name",
                                        "connect_timeout",
                                        "keepalives_idle",
                                        "keepalives_interval",
                                        "keepalives_count",
                                        "tcp_user_timeout",
                                        "dbname",
                                        "client_encoding",
                                        NULL};
    const char *const values[] = {"engram", "10", "30", "10", "3", "60000", c->url, "UTF8", NULL};
    c->link = engram_pq.connectdbParams(names, values, true);
    if (engram_pq.status(c->link) != CONNECTION_OK)
        return fail_link(store, "cannot connect to", engram_pq.errorMessage(c->link), err);
    st = start_session(store, err);
    if (st != ENGRAM_OK) engram_postgres_disconnect(store);
    return st;
}

/* Nothing but a lease changes outside a transaction, so there a command can safely be repeated. */
engram_status engram_postgres_exchange(engram_store *store, pg_exchange_fn *exchange, void *user,
                                       engram_error *err)
{
    pg_connection *c = pg_of(store);
    if (c->link) {
        bool repeatable = engram_pq.transactionStatus(c->link) == PQTRANS_IDLE;
        engram_error cause;
        engram_status st = exchange(store, user, &cause);
        if (st == ENGRAM_OK) return st;
        if (st != ENGRAM_ERR_NETWORK || !repeatable)
            return engram_fail(err, st, "%s", cause.message);
    }
    if (store->depth > 0)
        return engram_fail(err, ENGRAM_ERR_NETWORK, "%s: lost the connection to PostgreSQL",
                           store->path);
    engram_status st = connect_to(store, err);
    return st == ENGRAM_OK ? exchange(store, user, err) : st;
}
