#ifndef ENGRAM_CLI_JSON_H
#define ENGRAM_CLI_JSON_H

#include "engram.h"

#include <jansson.h>

/* Prints a record on one line. Use this and not Jansson, which would give large ids a sign. */
void engram_print_json(const json_t *record);

/* Fails if a record has been left out, for want of memory. */
engram_status engram_json_check_printed(engram_error *err);

#endif
