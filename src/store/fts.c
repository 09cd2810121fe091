#include "store/fts.h"

#include "store/search.h"

engram_status engram_fts_find(engram_store *store, fts5_api **out, engram_error *err)
{
    *out = NULL;
    sql_rows rows =
        engram_sql_query(store, "SELECT fts5(?1)", SQL_ARGS(sql_pointer(out, "fts5_api_ptr")));
    if (engram_sql_next(&rows) && !*out) rows.code = SQLITE_ERROR;
    return engram_sql_end(&rows, ENGRAM_OK, err);
}

static int put_stem(void *out, int flags, const char *stem, int n, int start, int end)
{
    (void)flags, (void)start, (void)end;
    engram_buffer_put(out, stem, (size_t)n);
    engram_buffer_put(out, "", 1);
    return SQLITE_OK;
}

engram_status engram_store_stem(engram_store *store, const engram_buffer *terms, engram_buffer *out,
                                engram_error *err)
{
    fts5_api *fts5 = NULL;
    engram_status st = engram_fts_find(store, &fts5, err);
    if (!fts5 || terms->size == 0) return st;

    void *user = NULL;
    fts5_tokenizer porter;
    Fts5Tokenizer *stemmer = NULL;
    int code = fts5->xFindTokenizer(fts5, "porter", &user, &porter);
    if (code == SQLITE_OK) code = porter.xCreate(user, (const char *[]){"ascii"}, 1, &stemmer);
    if (code != SQLITE_OK) return engram_sql_fail(store, code, err);
    code = porter.xTokenize(stemmer, out, FTS5_TOKENIZE_QUERY, terms->data, (int)terms->size,
                            put_stem);
    porter.xDelete(stemmer);
    return code == SQLITE_OK ? engram_buffer_status(out, err) : engram_sql_fail(store, code, err);
}
