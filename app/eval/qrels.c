#include "eval/qrels.h"

#include "eval/cells.h"
#include "text/decode.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Beyond these, sums of gains could overflow or vanish. */
#define MAX_GRADE 1e9
#define MIN_GRADE 1e-9

enum { QUERY, DOCUMENT, GRADE, N_ROLES };

/* What BEIR, TREC, MS MARCO and their libraries call the columns, less case and punctuation. */
static const char *const headings[N_ROLES] = {
    [QUERY] = " queryid query qid topic topicid questionid ",
    [DOCUMENT] = " corpusid docid doc docno document documentid did pid passageid ",
    [GRADE] = " score relevance rel grade label ",
};

typedef struct {
    json_t *qrels;
    engram_cells row;
    size_t line;
    char separator; /* 0 until the first row settles it, and these */
    size_t n_columns, columns[N_ROLES];
} parser;

static bool is_heading(const char *cell, size_t role)
{
    char word[16] = " ";
    size_t n = 1;
    for (; *cell != '\0' && n + 2 < sizeof word; cell++)
        if (!strchr("-_ #", *cell)) word[n++] = (char)tolower((unsigned char)*cell);
    word[n] = ' ';
    return *cell == '\0' && strstr(headings[role], word);
}

/* A header is known by its names, so that a first row with a bad grade cannot pass for one. The
 * first of each name's columns counts, unless a later one says that it holds the id. */
static bool take_header(parser *p)
{
    for (size_t role = 0; role < N_ROLES; role++) {
        bool found = false;
        for (size_t i = 0; i < p->row.n && i < ENGRAM_MAX_CELLS; i++) {
            const char *cell = p->row.cells[i];
            if (!is_heading(cell, role) || (found && !strcasestr(cell, "id"))) continue;
            p->columns[role] = i;
            found = true;
        }
        if (!found) return false;
    }
    return true;
}

static bool read_grade(const char *cell, double *grade)
{
    char *rest = NULL;
    *grade = strtod(cell, &rest);
    return rest > cell && *rest == '\0' && cell[strspn(cell, "+-.0123456789eE")] == '\0' &&
           (*grade == 0 || (fabs(*grade) >= MIN_GRADE && fabs(*grade) <= MAX_GRADE));
}

static bool has_plain_shape(const engram_cells *row)
{
    return row->n == 3 || row->n == 4;
}

/* Ids may hold any of the separators, so it is the first that makes sense of the row. */
static engram_status take_layout(parser *p, const char *line, bool *is_header, engram_error *err)
{
    for (const char *separator = "\t;, "; *separator != '\0'; separator++) {
        engram_status st = engram_cells_split(&p->row, line, *separator, err);
        if (st != ENGRAM_OK) return st;
        size_t n = p->row.n;
        *is_header = take_header(p);
        if (!*is_header) {
            if (!has_plain_shape(&p->row) || !read_grade(p->row.cells[n - 1], &(double){0}))
                continue;
            p->columns[QUERY] = 0;
            p->columns[DOCUMENT] = n - 2;
            p->columns[GRADE] = n - 1;
        }
        p->separator = *separator;
        p->n_columns = n;
        return ENGRAM_OK;
    }
    return engram_fail(err, ENGRAM_ERR_INVALID,
                       "expected a query's id, a document's id and a number, separated by tabs, "
                       "or the header query-id, corpus-id, score");
}

static engram_status judge(parser *p, const char *query, const char *document, double grade,
                           engram_error *err)
{
    if (!json_object_get(p->qrels, query)) json_object_set_new(p->qrels, query, json_object());
    json_t *judged = json_object_get(p->qrels, query), *before = json_object_get(judged, document);
    if (before && engram_judgement_grade(before) != grade)
        return engram_fail(err, ENGRAM_ERR_INVALID,
                           "line %zu gave \"%s\" another grade for the query \"%s\"",
                           engram_judgement_line(before), document, query);
    if (before) return ENGRAM_OK;
    json_t *judgement = json_pack("[fI]", grade, (json_int_t)p->line);
    return json_object_set_new(judged, document, judgement) == 0 ? ENGRAM_OK
                                                                 : engram_fail_nomem(err);
}

static engram_status take_row(parser *p, const char *line, engram_error *err)
{
    engram_status st = engram_cells_split(&p->row, line, p->separator, err);
    /* An editor may have turned a tab into spaces. */
    if (st == ENGRAM_OK && p->row.n < p->n_columns && p->separator == '\t' && !strchr(line, '\t'))
        st = engram_cells_split(&p->row, line, ' ', err);
    if (st != ENGRAM_OK) return st;
    if (p->row.n > p->n_columns || p->row.n <= p->columns[QUERY] ||
        p->row.n <= p->columns[DOCUMENT] || p->row.n <= p->columns[GRADE])
        return engram_fail(err, ENGRAM_ERR_INVALID, "expected %zu columns, found %zu", p->n_columns,
                           p->row.n);

    const char *query = p->row.cells[p->columns[QUERY]], *cell = p->row.cells[p->columns[GRADE]];
    const char *document = p->row.cells[p->columns[DOCUMENT]];
    double grade = 0;
    if (*query == '\0' || *document == '\0')
        return engram_fail(err, ENGRAM_ERR_INVALID, "an id is empty");
    if (read_grade(cell, &grade)) return judge(p, query, document, grade, err);
    if (take_header(&(parser){.row = p->row})) return ENGRAM_OK; /* files joined with cat */
    return engram_fail(err, ENGRAM_ERR_INVALID, "expected a grade such as 1, found \"%s\"", cell);
}

static engram_status take_line(parser *p, const char *line, engram_error *err)
{
    /* A spreadsheet writes an empty row as its separators. */
    if (line[strspn(line, " \t,;")] == '\0' || strncmp(line, "# ", 2) == 0) return ENGRAM_OK;
    bool is_header = false;
    engram_status st = p->separator ? ENGRAM_OK : take_layout(p, line, &is_header, err);
    return st == ENGRAM_OK && !is_header ? take_row(p, line, err) : st;
}

engram_status engram_qrels_parse(const void *bytes, size_t n, json_t **out, engram_error *err)
{
    engram_buffer text = {0};
    parser p = {.qrels = json_object()};
    engram_status st = p.qrels ? engram_text_decode(bytes, n, &text, err) : engram_fail_nomem(err);
    for (char *rest = text.data; st == ENGRAM_OK && rest;) {
        p.line++;
        st = take_line(&p, strsep(&rest, "\n"), err);
        if (st != ENGRAM_OK) engram_error_prefix(err, "line %zu", p.line);
    }
    if (st == ENGRAM_OK && json_object_size(p.qrels) == 0)
        st = engram_fail(err, ENGRAM_ERR_INVALID, "there are no judgements");
    engram_buffer_free(&text);
    engram_buffer_free(&p.row.text);
    if (st != ENGRAM_OK) json_decref(p.qrels);
    *out = st == ENGRAM_OK ? p.qrels : NULL;
    return st;
}
