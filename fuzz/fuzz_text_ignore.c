/* The input is a path, a line feed, and rules. No rules are slow, and the last one to match wins.
 */
#include "fuzz.h"

#include "text/ignore.h"
#include "text/space.h"

static bool excludes_after(engram_ignore *ignore, const char *rules, size_t n, const char *path)
{
    REQUIRE(engram_ignore_add(ignore, rules, n, 1, NULL) == ENGRAM_OK);
    return engram_ignore_excludes(ignore, path, false);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *text = (const char *)data;
    size_t length = engram_line_length(text, size);
    engram_buffer path = {0}, literal = {0};
    engram_buffer_printf(&path, "/x%.*sx", (int)length, text);
    for (const char *c = engram_buffer_text(&path) + 1; *c; c++)
        engram_buffer_printf(&literal, "\\%c", *c);

    engram_ignore ignore = {0};
    excludes_after(&ignore, text + length, size - length, path.data);
    REQUIRE(!excludes_after(&ignore, "!*", 2, path.data));
    REQUIRE(excludes_after(&ignore, literal.data, literal.size, path.data));
    engram_ignore_leave(&ignore, 1);
    REQUIRE(!engram_ignore_excludes(&ignore, path.data, true));

    engram_ignore_free(&ignore);
    engram_buffer_free(&literal);
    engram_buffer_free(&path);
    return 0;
}
