/* Comparing the word index with the text. FTS5's own check cannot, since the index keeps no text.
 *
 * Each side is reduced to a sum of hashes, of every word's stem and place, which needs no order. */
#include "store/sqlite/internal.h"
#include "store/words.h"

#include <xxhash.h>

typedef struct {
    uint64_t sum, n_passages, n_words;
} summary;

static void count(summary *s, const void *bytes, size_t n, int64_t passage, int64_t place)
{
    int64_t where[] = {passage, place};
    s->sum += XXH3_64bits_withSeed(bytes, n, XXH3_64bits(where, sizeof where));
}

/* As SQLite writes those of up to 56 bits. */
static void put_varint(engram_buffer *out, uint64_t value)
{
    int shift = 0;
    while (value >> shift >= 0x80) shift += 7;
    for (; shift >= 0; shift -= 7)
        engram_buffer_put(
            out, &(uint8_t){(uint8_t)((value >> shift & 0x7F) | (shift > 0 ? 0x80 : 0))}, 1);
}

enum { PLACE_OF_LENGTH = -1, PLACE_OF_TOTALS = -2 };

static engram_status count_passage(const sql_rows *row, void *user, engram_error *err)
{
    summary *s = user;
    engram_buffer stems = {0}, length = {0};
    sql_value text = sql_column_blob(row, 2);
    int64_t passage = sql_column_int(row, 0), place = 0;
    engram_status st = engram_words_of_passage(row->store, sql_column_text(row, 1), text.bytes,
                                               text.size, &stems, err);
    for (size_t at = 0, n = 0; st == ENGRAM_OK && at < stems.size; at += n + 1) {
        n = strlen(engram_buffer_text(&stems) + at);
        count(s, engram_buffer_text(&stems) + at, n, passage, place++);
    }
    put_varint(&length, (uint64_t)place);
    count(s, length.data, length.size, passage, PLACE_OF_LENGTH);
    s->n_passages++;
    s->n_words += (uint64_t)place;
    if (st == ENGRAM_OK) st = engram_buffer_status(&length, err);
    engram_buffer_free(&stems);
    engram_buffer_free(&length);
    return st == ENGRAM_OK ? engram_poll(row->store->observer, err) : st;
}

static engram_status summarise_text(engram_store *store, summary *s, engram_error *err)
{
    engram_buffer totals = {0};
    engram_status st = engram_sql_scan(store, ENGRAM_TITLED_PASSAGES, count_passage, s, err);
    put_varint(&totals, s->n_passages);
    put_varint(&totals, s->n_words);
    if (s->n_passages > 0) count(s, totals.data, totals.size, 0, PLACE_OF_TOTALS);
    if (st == ENGRAM_OK) st = engram_buffer_status(&totals, err);
    engram_buffer_free(&totals);
    return st;
}

static engram_status count_entry(const sql_rows *row, void *user, engram_error *err)
{
    sql_value bytes = sql_column_blob(row, 0);
    count(user, bytes.bytes, bytes.size, sql_column_int(row, 1), sql_column_int(row, 2));
    return engram_poll(row->store->observer, err);
}

/* Each stem is looked up, as a search would do, so that the index's own index is tried too. */
static engram_status summarise_index(engram_store *store, summary *s, engram_error *err)
{
    engram_status st = engram_sql_script(
        store,
        "CREATE VIRTUAL TABLE IF NOT EXISTS temp.stems USING fts5vocab(main, terms, row);"
        "CREATE VIRTUAL TABLE IF NOT EXISTS temp.uses USING fts5vocab(main, terms, instance)",
        err);
    if (st != ENGRAM_OK) return st;
    return engram_sql_scan(
        store,
        "SELECT u.term, u.doc, u.offset FROM stems s CROSS JOIN uses u ON u.term = s.term"
        " UNION ALL SELECT sz, id, -1 FROM main.terms_docsize"
        " UNION ALL SELECT block, 0, -2 FROM main.terms_data WHERE id = 1 AND block NOT IN (x'', "
        "x'0000')",
        count_entry, s, err);
}

engram_status engram_sqlite_verify_words(engram_store *store, bool *is_sound, engram_error *err)
{
    summary of_text = {0}, of_index = {0};
    int64_t is_set_aside = 0;
    engram_status st = engram_sql_scalar(
        store, "SELECT 1 FROM temp.sqlite_schema WHERE name = 'terms'", NULL, &is_set_aside, err);
    if (st == ENGRAM_OK && !is_set_aside) st = summarise_text(store, &of_text, err);
    if (st == ENGRAM_OK && !is_set_aside) st = summarise_index(store, &of_index, err);
    *is_sound = st == ENGRAM_OK && of_text.sum == of_index.sum;
    return st;
}
