/* Any input as pdftotext's output. It becomes clean text, with a form feed between its pages. */
#include "fuzz.h"

#include "base/utf8.h"
#include "text/formats/pdf_text.h"
#include "text/space.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    engram_buffer output = {0}, text = {0};
    engram_buffer_put(&output, data, size);
    engram_pdf_text_runs_leftwards(&output);

    size_t n_blank = 0, n_pages = engram_pdf_text_join(&output, &text, &n_blank);
    const char *joined = engram_buffer_text(&text);
    REQUIRE(engram_utf8_valid(joined) && strlen(joined) == text.size && n_blank <= n_pages);
    REQUIRE(size == 0 || engram_count_bytes(joined, text.size, '\f') + 1 == n_pages);
    engram_buffer_free(&output);
    engram_buffer_free(&text);
    return 0;
}
