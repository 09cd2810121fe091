/* The word index. A passage has a row of `terms`, with the hashes of its different stems, which GIN
 * indexes, and how often each occurs. The stems are SQLite's, so that both back ends rank alike.
 *
 * The totals that BM25 needs are spread over shards, because a transaction that changes one row
 * many times has to step over each earlier version. */
#include "store/postgres/internal.h"
#include "store/scope.h"
#include "store/sqlite/scratch.h"
#include "store/words.h"

#include <stdlib.h>
#include <xxhash.h>

/* Follows a WITH that has `changed` rows of terms. */
#define ADD_TO_TOTALS(sign)                                                                        \
    " INSERT INTO term_totals AS t SELECT passage / 128, " sign "count(*), " sign "sum(length)"    \
    " FROM changed GROUP BY 1 ON CONFLICT(shard) DO UPDATE SET"                                    \
    " n_passages = t.n_passages + excluded.n_passages, n_words = t.n_words + excluded.n_words"

static engram_status need_scratch(engram_store *store, engram_error *err)
{
    pg_connection *c = pg_of(store);
    return c->scratch ? ENGRAM_OK : engram_sqlite_open_scratch(&c->scratch, err);
}

static engram_status stem(engram_store *store, const engram_buffer *terms, engram_buffer *out,
                          engram_error *err)
{
    engram_status st = need_scratch(store, err);
    return st == ENGRAM_OK ? engram_store_stem(pg_of(store)->scratch, terms, out, err) : st;
}

static int64_t hash(const char *stem, size_t size)
{
    return (int64_t)XXH3_64bits(stem, size);
}

static int compare_hashes(const void *a, const void *b)
{
    int64_t left = *(const int64_t *)a, right = *(const int64_t *)b;
    return (left > right) - (left < right);
}

/* Appends an int64_t for each of the passage's words, in rising order. */
static engram_status hash_passage(engram_store *store, const char *title, const char *text,
                                  size_t size, engram_buffer *hashes, engram_error *err)
{
    engram_buffer stems = {0};
    engram_status st = engram_words_of_passage(store, title, text, size, &stems, err);
    for (size_t at = 0, n; st == ENGRAM_OK && at < stems.size; at += n + 1) {
        const char *word = engram_buffer_text(&stems) + at;
        n = strlen(word);
        engram_buffer_put(hashes, &(int64_t){hash(word, n)}, sizeof(int64_t));
    }
    if (hashes->size > 0)
        qsort(hashes->data, hashes->size / sizeof(int64_t), sizeof(int64_t), compare_hashes);
    engram_buffer_free(&stems);
    return st == ENGRAM_OK ? engram_buffer_status(hashes, err) : st;
}

static void put_runs(const int64_t *sorted, size_t n, engram_buffer *stems, engram_buffer *counts)
{
    size_t n_runs = 0;
    for (size_t i = 0; i < n; i++) n_runs += i == 0 || sorted[i] != sorted[i - 1];
    engram_wire_start_array(stems, PG_INT8, n_runs);
    engram_wire_start_array(counts, PG_INT4, n_runs);
    for (size_t first = 0, end = 0; first < n; first = end) {
        while (end < n && sorted[end] == sorted[first]) end++;
        engram_wire_put_element(stems, PG_INT8, sorted[first]);
        engram_wire_put_element(counts, PG_INT4, (int64_t)(end - first));
    }
}

/* Runs a statement with a passage's row of `terms` as its arguments. */
static engram_status with_row(engram_store *store, const char *sql, int64_t passage,
                              const char *title, const char *text, size_t size, int64_t *out,
                              engram_error *err)
{
    engram_buffer hashes = {0}, stems = {0}, counts = {0};
    engram_status st = hash_passage(store, title, text, size, &hashes, err);
    size_t length = hashes.size / sizeof(int64_t);
    put_runs(hashes.data, length, &stems, &counts);
    if (st == ENGRAM_OK && (stems.failed || counts.failed)) st = engram_fail_nomem(err);
    if (st == ENGRAM_OK)
        st = engram_sql_scalar(
            store, sql,
            SQL_ARGS(sql_int(passage), sql_size(length), pg_native(&stems), pg_native(&counts)),
            out, err);
    engram_buffer_free(&hashes);
    engram_buffer_free(&stems);
    engram_buffer_free(&counts);
    return st;
}

static engram_status add(engram_store *store, int64_t passage, const char *title, const char *text,
                         size_t size, engram_error *err)
{
    return with_row(store,
                    "WITH changed AS (INSERT INTO terms VALUES(?1, ?2, ?3, ?4)"
                    " RETURNING passage, length)" ADD_TO_TOTALS("+"),
                    passage, title, text, size, &(int64_t){0}, err);
}

static engram_status verify_passage(const sql_rows *row, void *is_sound, engram_error *err)
{
    int64_t found = 0;
    sql_value text = sql_column_blob(row, 2);
    engram_status st = with_row(row->store,
                                "SELECT 1 FROM terms WHERE passage = ?1 AND length = ?2 AND"
                                " stems = CAST(?3 AS bigint[]) AND counts = CAST(?4 AS integer[])",
                                sql_column_int(row, 0), sql_column_text(row, 1), text.bytes,
                                text.size, &found, err);
    *(bool *)is_sound &= found == 1;
    return st;
}

static engram_status verify(engram_store *store, bool *is_sound, engram_error *err)
{
    int64_t agree = 0;
    engram_status st = engram_sql_scalar(store,
                                         "SELECT count(*) = (SELECT count(*) FROM passages) AND "
                                         "(count(*), coalesce(sum(length), 0)) ="
                                         " (SELECT coalesce(sum(n_passages), 0), "
                                         "coalesce(sum(n_words), 0) FROM term_totals) FROM terms",
                                         NULL, &agree, err);
    *is_sound = agree == 1;
    return st == ENGRAM_OK
               ? engram_sql_scan(store, ENGRAM_TITLED_PASSAGES, verify_passage, is_sound, err)
               : st;
}

static engram_status remove_words(engram_store *store, int64_t document, engram_error *err)
{
    return engram_sql_run(store,
                          "WITH changed AS (DELETE FROM terms WHERE passage ="
                          " ANY (ARRAY(SELECT id FROM passages WHERE document = ?1))"
                          " RETURNING passage, length)" ADD_TO_TOTALS("-"),
                          SQL_ARGS(sql_int(document)), err);
}

/* TRUNCATE would empty them for those who are in the middle of a search, too. */
static engram_status clear(engram_store *store, engram_error *err)
{
    return engram_sql_script(store, "DELETE FROM terms; DELETE FROM term_totals", err);
}

/* A term that makes several words, or none, gets a hash that no stem has. */
static engram_status put_query(engram_store *store, const char *terms, size_t n_terms,
                               engram_buffer *array, engram_error *err)
{
    engram_buffer stems = {0};
    engram_status st = ENGRAM_OK;
    engram_wire_start_array(array, PG_INT8, n_terms);
    for (size_t i = 0; st == ENGRAM_OK && i < n_terms; i++, terms += strlen(terms) + 1) {
        engram_buffer_truncate(&stems, 0);
        st = stem(store, &(engram_buffer){(void *)terms, strlen(terms)}, &stems, err);
        engram_wire_put_element(array, PG_INT8,
                                hash(engram_buffer_text(&stems), stems.size - (stems.size > 0)));
    }
    engram_buffer_free(&stems);
    return st == ENGRAM_OK ? engram_buffer_status(array, err) : st;
}

static engram_status get_totals(engram_store *store, engram_postings *out, engram_error *err)
{
    sql_rows rows =
        engram_sql_query(store, "SELECT sum(n_passages), sum(n_words) FROM term_totals", NULL);
    if (engram_sql_next(&rows)) {
        out->n_passages = sql_column_size(&rows, 0);
        out->mean_length = (double)sql_column_int(&rows, 1) / (double)out->n_passages;
    }
    return engram_sql_end(&rows, ENGRAM_OK, err);
}

#define POSTINGS                                                                                   \
    "SELECT t.passage, q.n - 1, t.counts[array_position(t.stems, q.stem)], t.length"               \
    " FROM unnest(CAST(?3 AS bigint[])) WITH ORDINALITY q(stem, n),"                               \
    " LATERAL (SELECT * FROM terms WHERE stems @> ARRAY[q.stem] OFFSET 0) t"

static engram_status match(engram_store *store, const char *space, const char *where,
                           const char *terms, size_t n_terms, engram_postings *out,
                           engram_error *err)
{
    static const char everywhere[] = POSTINGS " ORDER BY 1, 2";
    static const char within[] =
        POSTINGS ", passages p WHERE p.id = t.passage AND" POSTGRES_IN_SCOPE " ORDER BY 1, 2";
    engram_buffer array = {0};
    engram_status st = put_query(store, terms, n_terms, &array, err);
    if (st == ENGRAM_OK) {
        sql_rows rows =
            engram_sql_query(store, space || where ? within : everywhere,
                             SQL_ARGS(sql_text(space), sql_text(where), pg_native(&array)));
        while (engram_sql_next(&rows)) {
            engram_posting posting = {sql_column_int(&rows, 0), (uint32_t)sql_column_int(&rows, 1),
                                      (uint32_t)sql_column_int(&rows, 2),
                                      (uint32_t)sql_column_int(&rows, 3)};
            engram_buffer_put(&out->list, &posting, sizeof posting);
        }
        st = engram_sql_end(&rows, engram_buffer_status(&out->list, err), err);
    }
    engram_buffer_free(&array);
    return st == ENGRAM_OK && out->list.size > 0 ? get_totals(store, out, err) : st;
}

static engram_status add_fields(engram_store *store, int64_t document, const char *metadata,
                                engram_error *err)
{
    engram_buffer fields = {0};
    engram_status st = need_scratch(store, err);
    if (st == ENGRAM_OK)
        st = engram_sqlite_list_fields(pg_of(store)->scratch, metadata, &fields, err);
    if (st == ENGRAM_OK)
        st = engram_sql_run(
            store, "INSERT INTO fields SELECT ?1, json_array_elements_text(CAST(?2 AS json))",
            SQL_ARGS(sql_int(document), sql_text(fields.data)), err);
    engram_buffer_free(&fields);
    return st;
}

const engram_word_ops engram_postgres_words = {
    .add = add,
    .remove = remove_words,
    .clear = clear,
    .verify = verify,
    .match = match,
    .stem = stem,
    .add_fields = add_fields,
};
