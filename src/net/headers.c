#include "net/headers.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define BLANKS " \t\r\n"

enum {
    MAX_DIGITS = 18 /* any such number fits a file offset */
};

/* The length of one parameter. Its quoted strings may hold the separators. */
static size_t parameter_length(const char *text)
{
    bool quoted = false;
    size_t n = 0;
    for (; text[n] != '\0' && (quoted || !strchr(";,", text[n])); n++) {
        if (text[n] == '"')
            quoted = !quoted;
        else if (quoted && text[n] == '\\' && text[n + 1] != '\0')
            n++;
    }
    return n;
}

/* A link may have several relations, as in rel="next last". */
static bool says_next(const char *parameter, const char *end)
{
    const char *word = parameter + strspn(parameter, BLANKS);
    if (strncasecmp(word, "rel", 3) != 0 || !strchr("=" BLANKS, word[3])) return false;
    for (word += 3; word < end;) {
        size_t n = strcspn(word, "=\";," BLANKS);
        if (n == 4 && strncasecmp(word, "next", n) == 0) return true;
        word += n > 0 ? n : 1;
    }
    return false;
}

const char *engram_link_next(const char *value, size_t *n)
{
    while ((value = strchr(value, '<'))) {
        const char *target = value + 1;
        *n = strcspn(target, ">");
        for (value = target + *n; *value == '>' || *value == ';';) {
            const char *parameter = value + 1;
            value = parameter + parameter_length(parameter);
            if (says_next(parameter, value)) return target;
        }
    }
    return NULL;
}

bool engram_content_range_first(const char *value, uint64_t *first)
{
    static const char unit[] = "bytes ";
    value += strspn(value, BLANKS);
    if (strncasecmp(value, unit, strlen(unit)) != 0) return false;
    value += strlen(unit);
    size_t n_digits = strspn(value, "0123456789");
    if (n_digits == 0 || n_digits > MAX_DIGITS || value[n_digits] != '-') return false;
    *first = strtoull(value, NULL, 10);
    return true;
}

uint64_t engram_rate_limit_seconds(const char *value)
{
    while (*(value += parameter_length(value)) == ';') {
        value += 1 + strspn(value + 1, BLANKS);
        if (strncmp(value, "t=", 2) != 0) continue;
        size_t n_digits = strspn(value + 2, "0123456789");
        return n_digits > 0 && n_digits <= MAX_DIGITS ? strtoull(value + 2, NULL, 10) : 0;
    }
    return 0;
}
