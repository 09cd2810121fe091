#include "text/json.h"

#include "base/json.h"
#include "text/space.h"

/* Just enough of a lexer to look over a text before Jansson builds a tree from it. */
typedef struct {
    const char *next, *end;
    const char *token; /* a string with its quotes, a number, or any other single byte */
    size_t size;
    ptrdiff_t depth; /* after the token */
} lexer;

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static size_t token_size(const char *text, size_t n)
{
    size_t at = 1;
    if (text[0] == '"') {
        while (at < n && text[at] != '"') at += text[at] == '\\' ? 2 : 1;
        return at < n ? at + 1 : n;
    }
    if (text[0] == '-' || is_digit(text[0]))
        while (at < n && text[at] != '\0' && strchr("0123456789+-.eE", text[at])) at++;
    return at;
}

static bool next_token(lexer *lex)
{
    lex->next += engram_space_span(lex->next, (size_t)(lex->end - lex->next));
    if (lex->next == lex->end) return false;
    lex->token = lex->next;
    lex->size = token_size(lex->token, (size_t)(lex->end - lex->token));
    lex->next += lex->size;
    if (*lex->token == '{' || *lex->token == '[') lex->depth++;
    if (*lex->token == '}' || *lex->token == ']') lex->depth--;
    return true;
}

bool engram_json_has_key(const char *text, size_t n, const char *key)
{
    lexer lex = {.next = text, .end = text + n};
    if (!next_token(&lex) || *lex.token != '{') return false;
    size_t size = strlen(key);
    for (bool after_key = false; lex.depth > 0 && next_token(&lex);) {
        if (after_key && *lex.token == ':') return true;
        after_key = lex.depth == 1 && lex.size == size + 2 && *lex.token == '"' &&
                    memcmp(lex.token + 1, key, size) == 0;
    }
    return false;
}

engram_status engram_json_check_depth(const char *text, size_t n, engram_error *err)
{
    for (lexer lex = {.next = text, .end = text + n}; next_token(&lex);)
        if (lex.depth > ENGRAM_JSON_MAX_DEPTH)
            return engram_fail(err, ENGRAM_ERR_LIMIT, "nested deeper than the limit of %d levels",
                               ENGRAM_JSON_MAX_DEPTH);
    return ENGRAM_OK;
}

engram_json_elements engram_json_elements_of(const char *text, size_t n)
{
    return (engram_json_elements){.next = text, .end = text + n};
}

bool engram_json_next_element(engram_json_elements *elements)
{
    bool is_first = !elements->text;
    lexer lex = {.next = elements->next, .end = elements->end, .depth = !is_first};
    if (!next_token(&lex)) return false;
    if (*lex.token == (is_first ? '[' : ',')) {
        if (!next_token(&lex)) return false;
    } else if (is_first || *lex.token != ']') {
        return false;
    }
    if (lex.depth == 0) { /* a comma after the last element, as people type it, is let pass */
        elements->is_whole = *lex.token == ']' && !next_token(&lex);
        return false;
    }
    elements->text = lex.token;
    while (lex.depth > 1 && next_token(&lex)) continue;
    elements->size = (size_t)(lex.next - elements->text);
    elements->next = lex.next;
    return true;
}

static bool is_huge_integer(const char *token, size_t n)
{
    bool negative = *token == '-';
    const char *digits = token + negative;
    const char *largest = negative ? "9223372036854775808" : "9223372036854775807";
    n -= negative;
    for (size_t i = 0; i < n; i++)
        if (!is_digit(digits[i])) return false;
    return n > strlen(largest) || (n == strlen(largest) && memcmp(digits, largest, n) > 0);
}

static void quote_huge_integers(const char *text, size_t n, engram_buffer *out)
{
    const char *copied = text;
    for (lexer lex = {.next = text, .end = text + n}; next_token(&lex);) {
        if (!is_huge_integer(lex.token, lex.size)) continue;
        engram_buffer_put(out, copied, (size_t)(lex.token - copied));
        engram_buffer_puts(out, "\"");
        engram_buffer_put(out, lex.token, lex.size);
        engram_buffer_puts(out, "\"");
        copied = lex.next;
    }
    engram_buffer_put(out, copied, (size_t)(text + n - copied));
}

static engram_status explain(const json_error_t *error, engram_error *err)
{
    enum json_error_code code = json_error_code(error);
    /* Jansson leaves the message empty after most failures to allocate. */
    if (code == json_error_out_of_memory || error->text[0] == '\0') return engram_fail_nomem(err);
    if (code == json_error_null_character || code == json_error_null_byte_in_key)
        return engram_fail(err, ENGRAM_ERR_INVALID, "a string contains a NUL character");
    return engram_fail(err, ENGRAM_ERR_INVALID, "not valid JSON: %s", error->text);
}

engram_status engram_json_parse(const char *text, size_t n, json_t **out, engram_error *err)
{
    *out = NULL;
    engram_status st = engram_json_check_depth(text, n, err);
    if (st != ENGRAM_OK) return st;
    json_error_t error = {0};
    *out = engram_json_load(text, n, JSON_DECODE_ANY, &error);
    if (!*out && json_error_code(&error) == json_error_numeric_overflow) {
        engram_buffer quoted = {0};
        quote_huge_integers(text, n, &quoted);
        bool failed = quoted.failed;
        if (!failed) *out = engram_json_load(quoted.data, quoted.size, JSON_DECODE_ANY, &error);
        engram_buffer_free(&quoted);
        if (failed) return engram_fail_nomem(err);
    }
    return *out ? ENGRAM_OK : explain(&error, err);
}
