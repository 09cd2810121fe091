/* A set in BEIR's layout: its three files, checked against each other. */
#ifndef ENGRAM_OPS_EVAL_SET_H
#define ENGRAM_OPS_EVAL_SET_H

#include "ops/ops.h"

typedef struct {
    char *folder, *corpus_path, *queries_path, *qrels_path; /* absolute */
    size_t n_documents;
    json_t *queries; /* those to run, as in ops/queries.h, each with its "judged" documents */
} engram_eval_set;

/* Reads the set that the call's "folder", "split" and "within" describe, and warns of judgements
 * that cannot be met. Release it with engram_eval_set_free(), even on failure. */
engram_status engram_eval_set_load(const engram_call *call, engram_eval_set *set,
                                   engram_error *err);

void engram_eval_set_free(engram_eval_set *set);

/* Puts the query's file and line before the message in err. */
void engram_eval_set_blame(const engram_eval_set *set, const json_t *query, engram_error *err);

#endif
