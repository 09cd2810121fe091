/* Terms are distinct, and hold nothing that a query language could take for syntax. */
#include "fuzz.h"

#include "base/utf8.h"
#include "text/terms.h"

#include <string.h>

static void check_term(const char *term, const char *first)
{
    REQUIRE(*term != '\0' && engram_utf8_valid(term));
    for (const char *c = term; *c; c++)
        REQUIRE((*c & 0x80) || (*c >= 'a' && *c <= 'z') || (*c >= '0' && *c <= '9'));
    for (const char *other = first; other < term; other += strlen(other) + 1)
        REQUIRE(strcmp(other, term) != 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    engram_buffer query = {0}, terms = {0};
    engram_buffer_put(&query, data, size);
    size_t n_terms = 0, at = 0;
    engram_status st = engram_terms_of_query(engram_buffer_text(&query), &terms, &n_terms, NULL);
    REQUIRE((st == ENGRAM_OK) == engram_utf8_valid(engram_buffer_text(&query)));

    engram_buffer all = {0};
    engram_terms_of_text(engram_buffer_text(&query), size, &all);
    REQUIRE(engram_utf8_span(engram_buffer_text(&all), all.size) == all.size);
    engram_buffer_free(&all);

    const char *first = engram_buffer_text(&terms);
    for (; n_terms > 0; n_terms--, at += strlen(first + at) + 1) check_term(first + at, first);
    REQUIRE(at == terms.size);
    engram_buffer_free(&terms);
    engram_buffer_free(&query);
    return 0;
}
