/* Reaching FTS5 from C, for its stems and its postings. */
#include "store/scope.h"
#include "store/sqlite/internal.h"

/* Borrows the interface for as long as the store is open. */
static engram_status find_fts5(engram_store *store, fts5_api **out, engram_error *err)
{
    *out = NULL;
    sql_rows rows =
        engram_sql_query(store, "SELECT fts5(?1)", SQL_ARGS(SQL_POINTER(out, "fts5_api_ptr")));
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

engram_status engram_sqlite_stem(engram_store *store, const engram_buffer *terms,
                                 engram_buffer *out, engram_error *err)
{
    fts5_api *fts5 = NULL;
    engram_status st = find_fts5(store, &fts5, err);
    if (!fts5 || terms->size == 0) return st;

    void *user = NULL;
    fts5_tokenizer porter;
    Fts5Tokenizer *stemmer = NULL;
    int code = fts5->xFindTokenizer(fts5, "porter", &user, &porter);
    if (code == SQLITE_OK) code = porter.xCreate(user, (const char *[]){"ascii"}, 1, &stemmer);
    if (code != SQLITE_OK) return engram_sqlite_fail(store, code, err);
    code = porter.xTokenize(stemmer, out, FTS5_TOKENIZE_QUERY, terms->data, (int)terms->size,
                            put_stem);
    porter.xDelete(stemmer);
    return code == SQLITE_OK ? engram_buffer_status(out, err)
                             : engram_sqlite_fail(store, code, err);
}

/* An FTS5 auxiliary function that lists the current row's terms. FTS5's own bm25() knows nothing of
 * a scope, and gives no weight to a word that is in half the passages: in a small store, most. */
static void collect(const Fts5ExtensionApi *api, Fts5Context *row, sqlite3_context *call,
                    int n_args, sqlite3_value **args)
{
    (void)n_args;
    engram_postings *postings = sqlite3_value_pointer(args[0], "engram_postings");
    int length = 0, code = postings ? api->xColumnSize(row, -1, &length) : SQLITE_MISUSE;
    if (code == SQLITE_OK && postings->list.size == 0) {
        sqlite3_int64 n_rows = 1, n_words = 0;
        code = api->xRowCount(row, &n_rows);
        if (code == SQLITE_OK) code = api->xColumnTotalSize(row, -1, &n_words);
        postings->n_passages = (uint64_t)n_rows;
        postings->mean_length = (double)n_words / (double)n_rows;
    }
    for (int term = 0, n = api->xPhraseCount(row); code == SQLITE_OK && term < n; term++) {
        engram_posting posting = {api->xRowid(row), (uint32_t)term, 0, (uint32_t)length};
        Fts5PhraseIter at;
        int column = -1, offset = 0;
        code = api->xPhraseFirst(row, term, &at, &column, &offset);
        for (; column >= 0; api->xPhraseNext(row, &at, &column, &offset)) posting.count++;
        if (posting.count > 0) engram_buffer_put(&postings->list, &posting, sizeof posting);
    }
    if (code != SQLITE_OK) sqlite3_result_error_code(call, code);
}

static engram_status register_collect(engram_store *store, engram_error *err)
{
    bool *registered = &sqlite_of(store)->can_match;
    if (*registered) return ENGRAM_OK;
    fts5_api *fts5 = NULL;
    engram_status st = find_fts5(store, &fts5, err);
    if (!fts5) return st;
    int code = fts5->xCreateFunction(fts5, "collect", NULL, collect, NULL);
    *registered = code == SQLITE_OK;
    return *registered ? ENGRAM_OK : engram_sqlite_fail(store, code, err);
}

static void put_expression(engram_buffer *expression, const char *terms, size_t n_terms)
{
    for (size_t i = 0; i < n_terms; i++, terms++) {
        engram_buffer_puts(expression, i == 0 ? "\"" : " OR \"");
        for (; *terms != '\0'; terms++)
            engram_buffer_put(expression, *terms == '"' ? " " : terms, 1);
        engram_buffer_puts(expression, "\"");
    }
}

engram_status engram_sqlite_match(engram_store *store, const char *space, const char *where,
                                  const char *terms, size_t n_terms, engram_postings *out,
                                  engram_error *err)
{
    static const char everywhere[] = "SELECT collect(terms, ?4) FROM terms WHERE terms MATCH ?3";
    static const char within[] = "SELECT collect(terms, ?4) FROM terms CROSS JOIN passages p"
                                 " ON p.id = terms.rowid WHERE terms MATCH ?3 AND" SQLITE_IN_SCOPE;
    engram_buffer expression = {0};
    put_expression(&expression, terms, n_terms);
    engram_status st = expression.failed ? engram_fail_nomem(err) : register_collect(store, err);
    if (st == ENGRAM_OK) {
        sql_rows rows =
            engram_sql_query(store, space || where ? within : everywhere,
                             SQL_ARGS(sql_text(space), sql_text(where), sql_text(expression.data),
                                      SQL_POINTER(out, "engram_postings")));
        while (st == ENGRAM_OK && engram_sql_next(&rows)) st = engram_poll(store->observer, err);
        st = engram_sql_end(&rows, st == ENGRAM_OK ? engram_buffer_status(&out->list, err) : st,
                            err);
    }
    engram_buffer_free(&expression);
    return st;
}
