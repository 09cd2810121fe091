/* Every term of a text gives one label, which is whole characters. */
#include "fuzz.h"

#include "base/utf8.h"
#include "text/labels.h"

#include <string.h>

static void count(const char *term, size_t size, size_t offset, void *n)
{
    (void)offset;
    REQUIRE(size > 0 && engram_utf8_span(term, size) == size);
    ++*(size_t *)n;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* Exactly as long as the text, so that looking around a date cannot stray unseen. */
    char *text = strndup((const char *)data, size);
    size_t n_terms = 0, n_labels = 0;
    REQUIRE(text && engram_terms_each(text, strlen(text), count, &n_terms));
    REQUIRE(engram_labels_each(text, count, &n_labels) && n_labels == n_terms);
    free(text);
    return 0;
}
