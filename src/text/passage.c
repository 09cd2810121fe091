/* An anchor is a break that outranks every other within REACH bytes on both sides, and cuts fall
 * at anchors. Whether a break is one does not depend on any earlier cut, which is why passages fall
 * back into step after an edit; filling each passage greedily would shift them all. Where two
 * anchors are too far apart, the best break between them is a cut too. */
#include "text/passage.h"

#include "base/number.h"
#include "text/space.h"

enum {
    MAX = ENGRAM_PASSAGE_MAX_BYTES,
    /* Also the least size of a passage. Anchors are twice this far apart on average. */
    REACH = 480,
    /* An anchor beyond this cannot affect the next cut. */
    HORIZON = MAX + REACH
};

_Static_assert(2 * REACH < MAX, "a stretch that is too long must have room for a cut");
_Static_assert(HORIZON + REACH <= ENGRAM_SPLITTER_WINDOW,
               "the ring must hold all that is compared");

static engram_rank rank_at(const engram_splitter *splitter, size_t at)
{
    return splitter->ranks[at % ENGRAM_SPLITTER_WINDOW];
}

/* The best of the offsets from first to last inclusive; the latest, among equals. */
static size_t best_between(const engram_splitter *splitter, size_t first, size_t last)
{
    size_t best = last;
    engram_rank best_rank = rank_at(splitter, last);
    for (size_t at = last; at-- > first;) {
        if (rank_at(splitter, at) <= best_rank) continue;
        best = at;
        best_rank = rank_at(splitter, at);
    }
    return best;
}

/* The first anchor from `at` on that is at least as good as `worst`; failing one before the
 * horizon, the end of the text. */
static size_t find_anchor(const engram_splitter *splitter, size_t at, engram_break worst)
{
    size_t last = engram_min(splitter->start + HORIZON, splitter->size - REACH);
    /* No offset but the best of a stretch this long can be an anchor. */
    for (; at <= last; at += REACH) {
        size_t best = best_between(splitter, at, engram_min(at + REACH - 1, last));
        if (rank_at(splitter, best) >= engram_lowest_rank(worst) &&
            best_between(splitter, best - (REACH - 1), best + (REACH - 1)) == best)
            return best;
    }
    return splitter->size;
}

/* A cut where there is no anchor, from `first` on and well before `anchor` if it can be. */
static size_t cut_between(const engram_splitter *splitter, size_t first, size_t anchor)
{
    size_t farthest = splitter->start + MAX;
    size_t last = engram_min(engram_min(farthest, anchor - REACH), splitter->last_cut);
    /* Only long runs of white space leave no choice. */
    if (last < first) first = last = engram_min(farthest, splitter->last_cut);
    size_t cut = best_between(splitter, first, last);
    while (cut > splitter->start + 1 && rank_at(splitter, cut) == 0) cut--;
    return cut;
}

static size_t choose_cut(engram_splitter *splitter)
{
    size_t start = splitter->start, left = splitter->size - start;
    if (left / 2 < REACH) return splitter->size;
    engram_breaks_rank(&splitter->breaks, start + engram_min(left, HORIZON + REACH),
                       splitter->ranks, ENGRAM_SPLITTER_WINDOW);
    if (splitter->last_cut <= start) splitter->last_cut = splitter->size;

    size_t n_blank = engram_space_span(splitter->text + start, engram_min(left, MAX));
    size_t first = start + (n_blank < REACH ? REACH : n_blank + 1);
    /* The rest of a section, or of the text, stays whole if it fits. */
    size_t anchor = find_anchor(splitter, first, ENGRAM_BREAK_HEADING);
    if (anchor - start > MAX) anchor = find_anchor(splitter, first, ENGRAM_BREAK_CHARACTER);
    return anchor - start <= MAX ? anchor : cut_between(splitter, first, anchor);
}

/* Where the last character that is not white space starts, if what follows it fits in a passage. */
static size_t find_last_cut(const char *text, size_t size)
{
    size_t at = engram_space_trim(text, size);
    while (at > 0 && (text[--at] & 0xC0) == 0x80) continue;
    return size - at <= MAX ? at : size;
}

engram_splitter engram_splitter_start(const char *text, size_t size)
{
    return (engram_splitter){.text = text,
                             .size = size,
                             .last_cut = find_last_cut(text, size),
                             .line = 1,
                             .breaks = {.text = text, .size = size}};
}

bool engram_splitter_next(engram_splitter *splitter, engram_passage *out)
{
    if (splitter->start == splitter->size) return false;
    const char *text = splitter->text + splitter->start;
    size_t size = choose_cut(splitter) - splitter->start;

    size_t end = engram_space_trim(text, size), begin = engram_space_span(text, end);
    uint64_t first_line = splitter->line + engram_count_line_feeds(text, begin);
    uint64_t last_line = first_line + engram_count_line_feeds(text + begin, end - begin);
    *out = (engram_passage){text, size, first_line, last_line};

    splitter->start += size;
    splitter->line = last_line + engram_count_line_feeds(text + end, size - end);
    return true;
}
