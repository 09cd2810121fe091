#include "base/duration.h"

#include <stdlib.h>
#include <string.h>

enum { MINUTE = 60, HOUR = 60 * MINUTE, DAY = 24 * HOUR, WEEK = 7 * DAY, YEAR = 365 * DAY };

engram_status engram_duration_parse(const char *text, int64_t *us, engram_error *err)
{
    static const char units[] = "smhdwy";
    static const int64_t seconds[] = {1, MINUTE, HOUR, DAY, WEEK, YEAR};
    *us = *text == '0' ? 0 : INT64_MAX;
    if (strcmp(text, "0") == 0 || strcmp(text, "forever") == 0) return ENGRAM_OK;

    const char *rest = text + strspn(text, "0123456789");
    const char *unit = rest > text && strlen(rest) == 1 ? strchr(units, *rest) : NULL;
    if (!unit)
        return engram_fail(err, ENGRAM_ERR_INVALID,
                           "\"%.100s\" is no length of time: expected one such as 90s, 15m, 12h, "
                           "30d, 2w or 1y, or forever",
                           text);
    int64_t n = strtoll(text, NULL, 10), each = seconds[unit - units] * 1000000;
    *us = n > INT64_MAX / each ? INT64_MAX : n * each;
    return ENGRAM_OK;
}
