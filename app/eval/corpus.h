/* A first look through a set's documents, before any is stored. */
#ifndef ENGRAM_EVAL_CORPUS_H
#define ENGRAM_EVAL_CORPUS_H

#include "base/observer.h"

#include <jansson.h>

/* Checks every row, and that some document has the metadata `within`, unless that is NULL. *ids is
 * an object whose keys are the documents' ids. Release it with json_decref(), even on failure. */
engram_status engram_corpus_check(const char *path, const char *within, uint64_t max_document_bytes,
                                  const engram_observer *observer, json_t **ids, engram_error *err);

#endif
