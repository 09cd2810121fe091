#include "text/gist.h"

#include "text/space.h"
#include "text/terms.h"

#include <string.h>

static const char framing[] =
    " again any curious d exactly explain find hello hey hi i just kindly"
    " know ll m me much many my need our please question quick re remember"
    " remind say tell thanks there ve want way we wonder wondering you"
    " your ";

/* The first that fits decides. */
static const struct {
    const char *words;
    engram_wants wants;
} openings[] = {
    {"what time ", ENGRAM_WANTS_TIME},  {"what year ", ENGRAM_WANTS_TIME},
    {"which year ", ENGRAM_WANTS_TIME}, {"what date ", ENGRAM_WANTS_TIME},
    {"what day ", ENGRAM_WANTS_TIME},   {"when ", ENGRAM_WANTS_TIME},
    {"how many ", ENGRAM_WANTS_AMOUNT}, {"how much ", ENGRAM_WANTS_AMOUNT},
    {"how long ", ENGRAM_WANTS_AMOUNT}, {"how far ", ENGRAM_WANTS_AMOUNT},
    {"how old ", ENGRAM_WANTS_AMOUNT},  {"how come ", ENGRAM_WANTS_REASON},
    {"how ", ENGRAM_WANTS_MANNER},      {"why ", ENGRAM_WANTS_REASON},
    {"where ", ENGRAM_WANTS_PLACE},     {"who ", ENGRAM_WANTS_PERSON},
    {"whom ", ENGRAM_WANTS_PERSON},     {"whose ", ENGRAM_WANTS_PERSON},
    {"what ", ENGRAM_WANTS_ANYTHING},   {"which ", ENGRAM_WANTS_ANYTHING},
};

/* Among words that are each followed by a space. Returns the opening, or "". */
static const char *find_opening(const char *words, engram_wants *wants)
{
    for (; *words != '\0'; words = strchr(words, ' ') + 1) {
        for (size_t i = 0; i < ENGRAM_COUNT(openings); i++) {
            if (strncmp(words, openings[i].words, strlen(openings[i].words)) != 0) continue;
            *wants = openings[i].wants;
            return openings[i].words;
        }
    }
    *wants = ENGRAM_WANTS_ANYTHING;
    return "";
}

engram_status engram_gist_of(const char *question, engram_buffer *terms, engram_wants *wants,
                             engram_error *err)
{
    engram_buffer words = {0}, all = {0};
    size_t n = 0, start = terms->size;
    engram_terms_of_text(question, strlen(question), &words);
    engram_status st = engram_buffer_status(&words, err);
    if (st == ENGRAM_OK) st = engram_terms_of_query(question, &all, &n, err);
    if (st == ENGRAM_OK) {
        const char *opening = find_opening(engram_buffer_text(&words), wants), *term = all.data;
        for (size_t i = 0; i < n; i++, term += strlen(term) + 1)
            if (!engram_is_among(term, framing) && !engram_is_among(term, opening))
                engram_buffer_put(terms, term, strlen(term) + 1);
        if (terms->size == start) engram_buffer_put(terms, all.data, all.size);
        st = engram_buffer_status(terms, err);
    }
    engram_buffer_free(&words);
    engram_buffer_free(&all);
    return st;
}
