/* What leads a search to the base's likely rows: a lead, lists, both, a graph, or nothing. */
#ifndef ENGRAM_VEC_INDEX_GUIDE_H
#define ENGRAM_VEC_INDEX_GUIDE_H

#include "vec/index/graph.h"
#include "vec/index/lead.h"
#include "vec/index/lists.h"
#include "vec/index/settings.h"

/* Start from {0}. */
typedef struct {
    engram_lead lead;
    engram_lists lists;
    engram_graph graph;
} engram_guide;

void engram_guide_free(engram_guide *guide);

engram_vec_method engram_guide_method(const engram_guide *guide);

/* The rows that a method needs before there is anything to gain by it. */
size_t engram_guide_min_rows(engram_vec_method method);

/* The shape of the base that goes with a guide, given that of its rows in any table. */
engram_shape engram_guide_shape(const engram_guide *guide, engram_shape shape, bool has_graph);

/* Fits what the settings' method allows, and keeps whatever promises the least work. Returns false
 * if out of memory. */
bool engram_guide_fit(engram_guide *guide, const engram_settings *settings, engram_row_sample all,
                      const engram_crew *crew);

/* Copies a lead and lists, but not the lists' starts. The last n_new rows may be of a kind that
 * those were not fitted to, so the margin and the probes grow to what these need. */
bool engram_guide_extend(engram_guide *guide, const engram_guide *old, engram_row_sample all,
                         size_t n_new, const engram_crew *crew);

#endif
