/* Fingerprints and embeddings once more, in pgvector's type, so that the server can search them.
 *
 * It compares them all. A graph index could not centre them on a scope's mean, and fusion wants
 * every passage's score. */
#include "store/postgres/internal.h"
#include "store/scope.h"

#include <math.h>

static engram_status check_dim(size_t dim, engram_error *err)
{
    if (dim <= PG_MAX_DIM) return ENGRAM_OK;
    return engram_fail(err, ENGRAM_ERR_LIMIT, "pgvector holds up to %d dimensions, not %zu",
                       PG_MAX_DIM, dim);
}

static engram_status add(engram_store *store, int64_t reader, const engram_digest *passage,
                         const float *vector, size_t dim, engram_error *err)
{
    engram_buffer numbers = {0};
    engram_wire_put_vector(&numbers, vector, dim);
    engram_status st = numbers.failed ? engram_fail_nomem(err) : check_dim(dim, err);
    if (st == ENGRAM_OK)
        st = engram_sql_run(store, "INSERT INTO vectors VALUES(?1, ?2, ?3)",
                            SQL_ARGS(sql_digest(passage), sql_int(reader), pg_native(&numbers)),
                            err);
    engram_buffer_free(&numbers);
    return st;
}

#define SURVEY(sum)                                                                                \
    "SELECT count(*), count(reader)," sum " FROM passages p"                                       \
    " LEFT JOIN vectors ON passage = digest AND reader = ?3 WHERE" POSTGRES_IN_SCOPE

static engram_status survey(engram_store *store, const char *space, const char *where,
                            int64_t reader, engram_vector_survey *out, engram_error *err)
{
    sql_rows rows = engram_sql_query(store, out->sum ? SURVEY(" sum(numbers)") : SURVEY(" NULL"),
                                     SQL_ARGS(sql_text(space), sql_text(where), sql_int(reader)));
    engram_status st = ENGRAM_OK;
    if (engram_sql_next(&rows)) {
        out->n_passages = sql_column_size(&rows, 0);
        out->n_vectors = sql_column_size(&rows, 1);
        sql_value sum = sql_column_blob(&rows, 2);
        if (sum.bytes && !engram_wire_vector(sum.bytes, sum.size, out->sum, out->dim))
            st = engram_fail(err, ENGRAM_ERR_CORRUPT, "%s: its vectors do not have %zu dimensions",
                             store->path, out->dim);
    }
    return engram_sql_end(&rows, st, err);
}

/* ?3 is the reader, ?4 the query, ?5 how many are wanted, and ?6 the centre. */
#define PLAIN "numbers <=> CAST(?4 AS vector)"
#define CENTRED "(numbers - CAST(?6 AS vector)) <=> CAST(?4 AS vector)"
#define RANKED(from)                                                                               \
    "SELECT p.id, CAST(1 - distance AS real) FROM " from " ORDER BY distance, 1 LIMIT ?5"

#define WITHIN(distance)                                                                           \
    RANKED("passages p JOIN (SELECT passage, " distance " AS distance FROM vectors"                \
           " WHERE reader = ?3) v ON passage = digest WHERE" POSTGRES_IN_SCOPE)

/* Only the best are joined to their passages; any that have none are among the orphans. The sum
 * keeps the planner from walking an index where the table can be read straight through. */
#define EVERYWHERE(distance)                                                                       \
    RANKED("(SELECT passage, " distance " AS distance FROM vectors WHERE reader + 0 = ?3"          \
           " ORDER BY 2 LIMIT ?5 + (SELECT count(*) FROM orphans)) v,"                             \
           " LATERAL (SELECT id FROM passages WHERE digest = passage OFFSET 0) p")

static engram_status nearest(engram_store *store, const char *space, const char *where,
                             const engram_vector_search *s, engram_buffer *out, engram_error *err)
{
    static const char *const statements[2][2] = {{EVERYWHERE(PLAIN), EVERYWHERE(CENTRED)},
                                                 {WITHIN(PLAIN), WITHIN(CENTRED)}};
    engram_buffer query = {0}, centre = {0};
    engram_wire_put_vector(&query, s->query, s->dim);
    if (s->centre) engram_wire_put_vector(&centre, s->centre, s->dim);
    engram_status st = query.failed || centre.failed ? engram_fail_nomem(err) : ENGRAM_OK;
    if (st == ENGRAM_OK) {
        sql_rows rows = engram_sql_query(
            store, statements[space || where][s->centre != NULL],
            SQL_ARGS(sql_text(space), sql_text(where), sql_int(s->reader), pg_native(&query),
                     sql_size(s->k), s->centre ? pg_native(&centre) : sql_int(0)));
        while (engram_sql_next(&rows)) {
            sql_value cosine = sql_column_blob(&rows, 1);
            engram_scored hit = {sql_column_int(&rows, 0),
                                 engram_wire_real(cosine.bytes, cosine.size)};
            if (isnan(hit.score)) hit.score = 0; /* of a vector that has no direction */
            engram_buffer_put(out, &hit, sizeof hit);
        }
        st = engram_sql_end(&rows, engram_buffer_status(out, err), err);
    }
    engram_buffer_free(&query);
    engram_buffer_free(&centre);
    return st;
}

const engram_vector_ops engram_postgres_vectors = {add, survey, nearest};
