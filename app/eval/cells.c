#include "eval/cells.h"

#include "text/space.h"

/* Just past the closing quote, or NULL if the cell is not quoted from end to end. */
static char *end_of_quote(char *cell, const char *separators)
{
    if (*cell != '"') return NULL;
    char *quote = strchr(cell + 1, '"');
    while (quote && quote[1] == '"') quote = strchr(quote + 2, '"');
    if (!quote) return NULL;
    size_t padding = *separators == ' ' ? 0 : strspn(quote + 1, " ");
    return strchr(separators, quote[1 + padding]) ? quote + 1 : NULL; /* or the line's end */
}

static void unquote(char *cell, const char *end)
{
    char *to = cell;
    for (const char *from = cell + 1; from < end - 1; from += 1 + (*from == '"')) *to++ = *from;
    *to = '\0';
}

engram_status engram_cells_split(engram_cells *row, const char *line, char separator,
                                 engram_error *err)
{
    const char separators[] = {separator, separator == ' ' ? '\t' : '\0', '\0'};
    engram_buffer_truncate(&row->text, 0);
    engram_buffer_put(&row->text, line, strlen(line) + 1);
    if (row->text.failed) return engram_fail_nomem(err);

    row->n = 0;
    char *cell = row->text.data;
    for (size_t i = 0; cell; i++) {
        cell += strspn(cell, separator == ' ' ? separators : " ");
        char *quoted = end_of_quote(cell, separators), *end = quoted ? quoted : cell;
        end += strcspn(end, separators);
        char *next = *end == '\0' ? NULL : end + 1;
        if (quoted)
            unquote(cell, quoted);
        else
            cell[engram_space_trim(cell, (size_t)(end - cell))] = '\0';
        if (i < ENGRAM_MAX_CELLS) row->cells[i] = cell;
        if (*cell != '\0') row->n = i + 1;
        cell = next;
    }
    return ENGRAM_OK;
}
