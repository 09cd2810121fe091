/* What the benchmark programs share. Each takes STORE MODEL THREADS and then its own arguments, and
 * prints JSON records. */
#ifndef ENGRAM_BENCH_TOOL_H
#define ENGRAM_BENCH_TOOL_H

#include "base/clock.h"
#include "memory/question.h"

#include <jansson.h>

enum { TOOL_ARGS = 4 }; /* the index of the first of a program's own */

extern engram_error tool_error;

/* Exits with the message in tool_error unless the status is ENGRAM_OK. */
void must(engram_status status);

/* Exits with the usage unless there are n_own arguments of the program's own. */
engram *tool_open(int argc, char **argv, int n_own, const char *usage);

size_t tool_number(const char *text);
json_t *tool_load(const char *path);

/* Prints a record and releases it. */
void tool_print(json_t *record);

/* A question that has been through engram_question_start(). */
engram_question tool_question(engram *memory, const char *text, const engram_ask_options *options);
void tool_question_free(engram_question *q);

#endif
