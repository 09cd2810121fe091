/* An index's rows with their guide, and merging them into a new base. */
#ifndef ENGRAM_VEC_INDEX_CONTENTS_H
#define ENGRAM_VEC_INDEX_CONTENTS_H

#include "base/file.h"
#include "vec/index/guide.h"

typedef struct {
    engram_rows rows;
    engram_guide guide;
    engram_mapping mapping; /* which the base and the graph may borrow from */
    uint64_t n_fitted;      /* the rows when the guide was fitted; 0 if it never was */
    uint64_t n_changes;     /* merged into the base since */
} engram_contents;

engram_shape engram_contents_shape(const engram_settings *settings);
void engram_contents_free(engram_contents *contents);

/* Whether so much has changed that a merge would repay its cost. */
bool engram_contents_are_stale(const engram_contents *contents, const engram_settings *settings);

/* Whether a merge would gain nothing. All the rows then live, in one table. */
bool engram_contents_are_tidy(const engram_contents *contents, const engram_settings *settings);

static inline const engram_table *engram_contents_table(const engram_contents *tidy)
{
    return tidy->rows.base.n_rows > 0 ? &tidy->rows.base : &tidy->rows.tail;
}

/* Puts all live rows in the base of `out`, which borrows nothing. The guide is fitted again once as
 * many rows have changed as it was fitted to. */
engram_status engram_contents_merge(const engram_contents *from, const engram_settings *settings,
                                    const engram_crew *crew, engram_contents *out,
                                    engram_error *err);

#endif
