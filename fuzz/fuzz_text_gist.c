/* A gist is some of a query's terms, in their order, and is empty only if there are none. */
#include "fuzz.h"

#include "text/gist.h"
#include "text/terms.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    engram_buffer query = {0}, terms = {0}, gist = {0};
    engram_wants wants;
    size_t n_terms = 0, matched = 0;
    engram_buffer_put(&query, data, size);
    engram_status st = engram_terms_of_query(engram_buffer_text(&query), &terms, &n_terms, NULL);
    REQUIRE(engram_gist_of(engram_buffer_text(&query), &gist, &wants, NULL) == st);

    const char *term = engram_buffer_text(&terms), *kept = engram_buffer_text(&gist);
    for (size_t i = 0; i < n_terms && matched < gist.size; i++, term += strlen(term) + 1)
        if (strcmp(term, kept + matched) == 0) matched += strlen(term) + 1;
    REQUIRE(matched == gist.size && (gist.size > 0) == (n_terms > 0));

    engram_buffer_free(&gist);
    engram_buffer_free(&terms);
    engram_buffer_free(&query);
    return 0;
}
