/* A question on its way to an answer. ask.c leads it through the three steps below. */
#ifndef ENGRAM_MEMORY_QUESTION_H
#define ENGRAM_MEMORY_QUESTION_H

#include "memory/handle.h"
#include "memory/prefix.h"

typedef struct {
    engram *memory;
    engram_ask_options options;
    engram_search_options search;
    engram_result *result;

    engram_buffer text;
    engram_buffer prompt;  /* tokens: the opening, then what the answer is to come from */
    engram_buffer closing; /* tokens: the question, and the template's end */
    size_t n_opening;

    /* What the answer is to come from: a document, or passages in the prompt's order. */
    int64_t document;
    engram_buffer digests, lengths; /* engram_digest and size_t for each passage */

    engram_prefix prefix; /* of a document */
    engram_held_list kv;  /* of passages */
} engram_question;

/* Checks a caller's options, and fills in the defaults. */
engram_status engram_take_ask_options(const engram_ask_options *given, engram_ask_options *out,
                                      engram_error *err);

/* The cells that the prompt so far, n_more tokens, the closing and the answer need, within the
 * limit. */
size_t engram_question_cells(const engram_question *q, size_t n_more);

/* 1. Checks the question, and loads the model unless an upstream is to answer. Free the question,
 * even on failure. */
engram_status engram_question_start(engram_question *q, const char *text,
                                    const engram_ask_options *options, engram_error *err);
void engram_question_free(engram_question *q);

/* 2. Completes the prompt, from the document or from the result's hits. Hits that repeat another or
 * do not fit are taken out of the result. */
engram_status engram_question_take_document(engram_question *q, engram_error *err);
engram_status engram_question_take_hits(engram_question *q, engram_error *err);

/* Only takes out the repeats, and fails if there is no hit. */
engram_status engram_question_sift_hits(engram_question *q, engram_error *err);

/* 3. Borrows a context that has evaluated the prompt and the closing, from stored KV as far as the
 * options and the model allow. Counts the tokens in the result. */
engram_status engram_question_pose(engram_question *q, engram_context **out, engram_error *err);

/* Afterwards: stores the KV that had to be made, and counts a use of it all. */
void engram_question_settle(engram_question *q);

#endif
