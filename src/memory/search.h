/* The parts of engram_search() that engram_ask() also needs. */
#ifndef ENGRAM_MEMORY_SEARCH_H
#define ENGRAM_MEMORY_SEARCH_H

#include "memory/handle.h"
#include "recall/rank.h"

/* Checks a query or a question, and appends it in the form of the stored text. */
engram_status engram_clean_query(const engram *memory, const char *query, engram_buffer *out,
                                 engram_error *err);

/* Checks a caller's options. */
engram_status engram_take_search_options(const engram_search_options *given,
                                         engram_search_options *out, engram_error *err);

/* The same, and that the store has something to search. */
engram_status engram_prepare_search(engram *memory, const engram_search_options *given,
                                    uint32_t default_k, engram_search_options *out,
                                    engram_error *err);

/* Gives the result its hits, confidence, signals and search_ms. */
engram_status engram_find(engram *memory, const char *query, const engram_search_options *options,
                          engram_result *result, engram_error *err);

/* The same, for an answer to be drawn from. What a model once made up must not come back as a
 * source, so replies and questions are left out, unless a space or a condition asks for them. */
engram_status engram_find_sources(engram *memory, const char *question,
                                  const engram_search_options *options, engram_result *result,
                                  engram_error *err);

/* Ends a public call that began at `started`: hands over the result, or on failure frees it. */
engram_status engram_deliver(engram *memory, engram_status outcome, double started,
                             engram_result *result, engram_result **out);

/* A ranking that works with what the handle holds. It borrows all four. */
engram_ranking engram_start_ranking(engram *memory, const engram_clues *clues,
                                    const engram_scope *scope,
                                    const engram_search_options *options);

#endif
