#include "ops/snippet.h"

#include "base/number.h"
#include "base/utf8.h"
#include "text/passage.h"
#include "text/terms.h"

#include <string.h>

#define SPACES " \t\n\f"

enum {
    WIDTH = 160,   /* bytes */
    LEAD = 30,     /* of them before the first word that matched */
    STEM = 5,      /* bytes of a word that must match: a crude stand-in for stemming */
    MAX_TERMS = 64 /* one bit each */
};

static void put_on_one_line(engram_buffer *out, const char *text)
{
    size_t n = engram_utf8_whole(text, strnlen(text, ENGRAM_PASSAGE_MAX_BYTES));
    for (size_t at = strspn(text, SPACES); at < n; at += strspn(text + at, SPACES)) {
        size_t length = engram_min(strcspn(text + at, SPACES), n - at);
        if (out->size > 0) engram_buffer_puts(out, " ");
        engram_buffer_put(out, text + at, length);
        at += length;
    }
}

typedef struct {
    engram_buffer terms; /* the query's */
    size_t n_terms;
    uint64_t *marks;
} marking;

static void mark(const char *found, size_t size, size_t offset, void *user)
{
    const marking *m = user;
    const char *term = m->terms.data;
    for (size_t i = 0; i < engram_min(m->n_terms, MAX_TERMS); i++, term += strlen(term) + 1) {
        size_t length = strnlen(term, STEM);
        if (size >= length && memcmp(found, term, length) == 0)
            m->marks[offset] |= (uint64_t)1 << i;
    }
}

/* For each offset, a bit for each of the query's terms that starts there. */
static void mark_terms(const char *line, size_t n, const char *query, uint64_t *marks)
{
    marking m = {0};
    m.marks = marks;
    if (engram_terms_of_query(query, &m.terms, &m.n_terms, NULL) == ENGRAM_OK)
        engram_terms_each(line, n, mark, &m);
    engram_buffer_free(&m.terms);
}

static size_t best_start(const char *line, size_t n, const char *query)
{
    uint64_t marks[ENGRAM_PASSAGE_MAX_BYTES] = {0};
    mark_terms(line, n, query, marks);
    size_t best = 0;
    int most = 0;
    for (size_t at = 0; at < n; at++) {
        uint64_t seen = 0;
        for (size_t i = at; marks[at] && i < engram_min(n, at + WIDTH - LEAD); i++)
            seen |= marks[i];
        if (__builtin_popcountll(seen) <= most) continue;
        most = __builtin_popcountll(seen);
        best = at;
    }
    size_t start = best > LEAD && n > WIDTH ? engram_min(best - LEAD, n - WIDTH) : 0;
    while (start > 0 && start < best && line[start - 1] != ' ') start++;
    return start;
}

void engram_snippet(const char *text, const char *query, engram_buffer *out)
{
    engram_buffer flat = {0};
    put_on_one_line(&flat, text);
    const char *line = engram_buffer_text(&flat);
    size_t start = best_start(line, flat.size, query), end = flat.size;
    if (end > start + WIDTH) {
        for (end = start + WIDTH; end > start + WIDTH / 2 && line[end] != ' ';) end--;
        if (line[end] != ' ') end = engram_utf8_whole(line, start + WIDTH);
    }
    engram_buffer_printf(out, "%s%.*s%s", start > 0 ? "..." : "", (int)(end - start), line + start,
                         end < flat.size ? "..." : "");
    out->failed |= flat.failed;
    engram_buffer_free(&flat);
}
