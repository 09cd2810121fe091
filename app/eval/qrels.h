/* Relevance judgements, in BEIR's three columns or TREC's four. See docs/evaluating.md. */
#ifndef ENGRAM_EVAL_QRELS_H
#define ENGRAM_EVAL_QRELS_H

#include "base/error.h"

#include <jansson.h>

/* Makes {query's id: {document's id: judgement}}, in the file's order, to be released with
 * json_decref(); it is NULL on failure. Messages give the line, and leave the file to the caller.
 */
engram_status engram_qrels_parse(const void *bytes, size_t n, json_t **out, engram_error *err);

/* 0 for NULL, which is how an unjudged document counts. */
static inline double engram_judgement_grade(const json_t *judgement)
{
    return json_number_value(json_array_get(judgement, 0));
}

static inline size_t engram_judgement_line(const json_t *judgement)
{
    return (size_t)json_integer_value(json_array_get(judgement, 1));
}

#endif
