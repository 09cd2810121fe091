#ifndef ENGRAM_CLI_JSON_H
#define ENGRAM_CLI_JSON_H

#include <jansson.h>

/* Prints a record on one line. Use this and not Jansson, which would give large ids a sign. */
void engram_print_json(const json_t *record);

#endif
