#include "text/ignore.h"

#include "text/glob.h"
#include "text/space.h"

typedef struct {
    size_t pattern; /* an offset in `patterns` */
    size_t base;
    bool negated, folders_only;
    bool anchored; /* matches the path from `base` on, rather than the last name in it */
} rule;

/* A space stays if a backslash escapes it. */
static size_t without_trailing_spaces(const char *line, size_t n)
{
    size_t kept = 0;
    for (size_t at = 0; at < n; at++) {
        if (line[at] == ' ') continue;
        if (line[at] == '\\' && at + 1 < n) at++;
        kept = at + 1;
    }
    return kept;
}

static void add_line(engram_ignore *ignore, const char *line, size_t n, size_t base)
{
    if (n > 0 && line[n - 1] == '\r') n--;
    n = without_trailing_spaces(line, strnlen(line, n));
    if (n == 0 || line[0] == '#') return;

    rule added = {.pattern = ignore->patterns.size, .base = base, .negated = line[0] == '!'};
    size_t start = added.negated;
    added.folders_only = line[n - 1] == '/';
    n -= added.folders_only;
    added.anchored = memchr(line, '/', n) != NULL;
    if (start < n && line[start] == '/') start++;

    engram_buffer_put(&ignore->patterns, line + start, n - start);
    engram_buffer_put(&ignore->patterns, "", 1);
    if (!ignore->patterns.failed) engram_buffer_put(&ignore->rules, &added, sizeof added);
}

engram_status engram_ignore_add(engram_ignore *ignore, const char *text, size_t n, size_t base,
                                engram_error *err)
{
    bool has_bom = n >= 3 && memcmp(text, "\xEF\xBB\xBF", 3) == 0;
    for (size_t at = has_bom ? 3 : 0; at < n;) {
        size_t length = engram_line_length(text + at, n - at);
        add_line(ignore, text + at, length, base);
        at += length + 1;
    }
    return ignore->rules.failed || ignore->patterns.failed ? engram_fail_nomem(err) : ENGRAM_OK;
}

void engram_ignore_leave(engram_ignore *ignore, size_t base)
{
    const rule *rules = ignore->rules.data;
    size_t n = ignore->rules.size / sizeof *rules;
    for (; n > 0 && rules[n - 1].base >= base; n--)
        engram_buffer_truncate(&ignore->patterns, rules[n - 1].pattern);
    engram_buffer_truncate(&ignore->rules, n * sizeof *rules);
}

bool engram_ignore_excludes(const engram_ignore *ignore, const char *path, bool is_folder)
{
    const rule *rules = ignore->rules.data;
    const char *patterns = ignore->patterns.data;
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    for (size_t i = ignore->rules.size / sizeof *rules; i-- > 0;) {
        if (rules[i].folders_only && !is_folder) continue;
        const char *subject = rules[i].anchored ? path + rules[i].base : name;
        if (engram_glob_match(patterns + rules[i].pattern, subject)) return !rules[i].negated;
    }
    return false;
}

void engram_ignore_free(engram_ignore *ignore)
{
    engram_buffer_free(&ignore->rules);
    engram_buffer_free(&ignore->patterns);
}
