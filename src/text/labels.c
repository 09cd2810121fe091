#include "text/labels.h"

#include <string.h>

static const char digits[] = "0123456789";
static const char *const months[] = {"january",   "february", "march",    "april",
                                     "may",       "june",     "july",     "august",
                                     "september", "october",  "november", "december"};

enum { SHORT_MONTH = 3, ISO_YEAR = sizeof "2023-" - 1 };

typedef struct {
    const char *text;
    engram_term_fn *visit;
    void *user;
} relay;

static size_t count_digits(const char *text, size_t size)
{
    size_t n = 0;
    while (n < size && text[n] >= '0' && text[n] <= '9') n++;
    return n;
}

/* The month that starts at `offset`, if it is the middle of an ISO date; otherwise NULL. */
static const char *iso_month(const char *text, size_t offset)
{
    const char *at = text + offset;
    if (offset < ISO_YEAR || strspn(at - ISO_YEAR, digits) != ISO_YEAR - 1 || at[-1] != '-' ||
        strspn(at, digits) != 2 || at[2] != '-')
        return NULL;
    int month = 10 * (at[0] - '0') + at[1] - '0';
    return month >= 1 && month <= 12 ? months[month - 1] : NULL;
}

static const char *named_month(const char *term, size_t size)
{
    for (size_t i = 0; i < ENGRAM_COUNT(months); i++) {
        bool fits = size == SHORT_MONTH || size == strlen(months[i]);
        if (fits && memcmp(term, months[i], size) == 0) return months[i];
    }
    return size == 4 && memcmp(term, "sept", size) == 0 ? months[8] : NULL;
}

/* As in "5th", or in "05t14", which is how a day and its time of day are cut. */
static bool is_day(const char *rest, size_t size)
{
    static const char *const endings[] = {"st", "nd", "rd", "th"};
    for (size_t i = 0; size == 2 && i < ENGRAM_COUNT(endings); i++)
        if (memcmp(rest, endings[i], size) == 0) return true;
    return size == 0 || (*rest == 't' && count_digits(rest + 1, size - 1) == size - 1);
}

static void respell(const char *term, size_t size, size_t offset, void *user)
{
    const relay *r = user;
    size_t n_digits = count_digits(term, size);
    const char *month = n_digits > 0 ? iso_month(r->text, offset) : named_month(term, size);
    if (month) {
        r->visit(month, SHORT_MONTH, offset, r->user);
    } else if (n_digits >= 1 && n_digits <= 2 && is_day(term + n_digits, size - n_digits)) {
        size_t zero = n_digits == 2 && *term == '0';
        r->visit(term + zero, n_digits - zero, offset, r->user);
    } else {
        r->visit(term, size, offset, r->user);
    }
}

bool engram_labels_each(const char *text, engram_term_fn *visit, void *user)
{
    return engram_terms_each(text, strlen(text), respell, &(relay){text, visit, user});
}
