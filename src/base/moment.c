#include "base/moment.h"

#include <string.h>
#include <time.h>

/* Each of these moves *at past what it reads. */

static bool take_any(const char **at, const char *choices)
{
    bool found = **at != '\0' && strchr(choices, **at);
    *at += found;
    return found;
}

/* It must have as many digits as `most`. */
static bool take_number(const char **at, int most, int *out)
{
    *out = 0;
    for (int rest = most; rest > 0; rest /= 10) {
        if (!take_any(at, "0123456789")) return false;
        *out = *out * 10 + ((*at)[-1] - '0');
    }
    return *out <= most;
}

static bool take_date(const char **at, int64_t *seconds)
{
    int year, month, day;
    if (!take_number(at, 9999, &year) || !take_any(at, "-") || !take_number(at, 12, &month) ||
        !take_any(at, "-") || !take_number(at, 31, &day))
        return false;
    struct tm date = {.tm_year = year - 1900, .tm_mon = month - 1, .tm_mday = day};
    *seconds = timegm(&date);
    return date.tm_mon == month - 1; /* timegm() takes 31 February for a day in March */
}

static bool take_hour_and_minute(const char **at, int64_t *seconds)
{
    int hour, minute;
    if (!take_number(at, 23, &hour) || !take_any(at, ":") || !take_number(at, 59, &minute))
        return false;
    *seconds = ((int64_t)hour * 60 + minute) * 60;
    return true;
}

static bool take_time(const char **at, int64_t *seconds)
{
    int second;
    if (!take_hour_and_minute(at, seconds) || !take_any(at, ":") || !take_number(at, 60, &second))
        return false;
    *seconds += second;
    if (!take_any(at, ".")) return true;
    size_t n_digits = strspn(*at, "0123456789");
    *at += n_digits;
    return n_digits > 0;
}

static bool take_offset(const char **at, int64_t *seconds)
{
    *seconds = 0;
    if (take_any(at, "Zz")) return true;
    bool is_behind = **at == '-';
    if (!take_any(at, "+-") || !take_hour_and_minute(at, seconds)) return false;
    if (is_behind) *seconds = -*seconds;
    return true;
}

bool engram_moment_parse(const char *text, int64_t *seconds)
{
    int64_t date, time = 0, offset = 0;
    if (!take_date(&text, &date)) return false;
    if (take_any(&text, "Tt") && !(take_time(&text, &time) && take_offset(&text, &offset)))
        return false;
    *seconds = date + time - offset;
    return *text == '\0';
}
