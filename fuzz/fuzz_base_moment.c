#include "fuzz.h"

#include "base/buffer.h"
#include "base/moment.h"

/* An offset moves a time less than a day out of its date. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    enum { DATE_LENGTH = sizeof "2030-01-31" - 1, DAY = 24 * 60 * 60 };
    engram_buffer text = {0};
    int64_t moment, date;
    engram_buffer_put(&text, data, size);
    if (engram_moment_parse(engram_buffer_text(&text), &moment)) {
        engram_buffer_truncate(&text, DATE_LENGTH);
        REQUIRE(engram_moment_parse(engram_buffer_text(&text), &date));
        REQUIRE(date % DAY == 0 && moment > date - DAY && moment - DAY < date + DAY);
    }
    engram_buffer_free(&text);
    return 0;
}
