/* fnmatch() has no "**", and its brackets depend on the locale and the C library. */
#include "text/glob.h"

#include "base/error.h"

#include <string.h>

typedef unsigned char byte;

/* Each class is a list of ranges: first, last, first, last... */
static const struct {
    const char *name, *ranges;
} classes[] = {
    {"[:alnum:]", "09AZaz"},   {"[:alpha:]", "AZaz"},
    {"[:blank:]", "\t\t  "},   {"[:cntrl:]", "\1\37\177\177"},
    {"[:digit:]", "09"},       {"[:graph:]", "!~"},
    {"[:lower:]", "az"},       {"[:print:]", " ~"},
    {"[:punct:]", "!/:@[`{~"}, {"[:space:]", "\t\n\r\r  "},
    {"[:upper:]", "AZ"},       {"[:xdigit:]", "09AFaf"},
};

/* Each function that reads part of a pattern returns what follows it, or NULL if it is malformed.
 */

static const char *read_literal(const char *pattern, byte *literal)
{
    if (*pattern == '\\') pattern++;
    *literal = (byte)*pattern;
    return *pattern ? pattern + 1 : NULL;
}

static bool starts_class(const char *pattern)
{
    if (pattern[0] != '[' || pattern[1] != ':') return false;
    const char *close = strchr(pattern + 2, ']');
    return close && close > pattern + 2 && close[-1] == ':';
}

static const char *read_class(const char *pattern, byte c, bool *found)
{
    for (size_t i = 0; i < ENGRAM_COUNT(classes); i++) {
        size_t n = strlen(classes[i].name);
        if (strncmp(pattern, classes[i].name, n) != 0) continue;
        for (const char *range = classes[i].ranges; *range; range += 2)
            *found |= c >= (byte)range[0] && c <= (byte)range[1];
        return pattern + n;
    }
    return NULL;
}

static const char *read_range(const char *pattern, byte c, bool *found)
{
    byte first = 0, last = 0;
    pattern = read_literal(pattern, &first);
    if (pattern && pattern[0] == '-' && pattern[1] != ']')
        pattern = read_literal(pattern + 1, &last);
    *found |= c == first || (c > first && c <= last);
    return pattern;
}

/* Starts after the '['. A ']' in first place is a member. */
static const char *match_bracket(const char *pattern, byte c)
{
    bool negated = *pattern == '!' || *pattern == '^', found = false;
    pattern += negated;
    do {
        pattern =
            starts_class(pattern) ? read_class(pattern, c, &found) : read_range(pattern, c, &found);
    } while (pattern && *pattern != ']');
    return pattern && found != negated ? pattern + 1 : NULL;
}

/* The rest of the pattern if its first element, which is no star, matches c; otherwise NULL. */
static const char *match_byte(const char *pattern, byte c)
{
    if (c == '\0') return NULL;
    if (*pattern == '?') return c == '/' ? NULL : pattern + 1;
    if (*pattern == '[') return c == '/' ? NULL : match_bracket(pattern + 1, c);
    byte literal = 0;
    pattern = read_literal(pattern, &literal);
    return literal == c ? pattern : NULL;
}

typedef struct {
    const char *pattern, *path;
} position;

/* Only the latest "*" and the latest "**" are ever retried, because they can absorb whatever an
 * earlier one would have given up. That is what keeps the time polynomial. */
typedef struct {
    position now, star, double_star;
} search;

static bool retry(search *s)
{
    if (s->star.path && *s->star.path != '\0' && *s->star.path != '/') {
        s->star.path++;
        s->now = s->star;
        return true;
    }
    const char *slash = s->double_star.path ? strchr(s->double_star.path, '/') : NULL;
    if (!slash) return false;
    s->double_star.path = slash + 1;
    s->now = s->double_star;
    s->star.path = NULL;
    return true;
}

/* Steps over a run of stars, and returns whether they match all that is left. */
static bool pass_stars(search *s, const char *pattern_start)
{
    const char *stars = s->now.pattern, *after = stars + strspn(stars, "*");
    bool is_double = after - stars > 1 && (stars == pattern_start || stars[-1] == '/');
    if (is_double && *after == '/') {
        s->now.pattern = after + 1;
        s->double_star = s->now;
    } else {
        s->now.pattern = after;
        s->star = s->now;
    }
    return is_double && *after == '\0';
}

bool engram_glob_match(const char *pattern, const char *path)
{
    search s = {.now = {pattern, path}};
    while (*s.now.pattern != '\0' || *s.now.path != '\0') {
        if (*s.now.pattern == '*') {
            if (pass_stars(&s, pattern)) return true;
            continue;
        }
        const char *rest = match_byte(s.now.pattern, (byte)*s.now.path);
        if (rest && *s.now.path == '/') s.star.path = NULL;
        if (rest)
            s.now = (position){rest, s.now.path + 1};
        else if (!retry(&s))
            return false;
    }
    return true;
}
