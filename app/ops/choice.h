/* Lists of choices such as "cosine|ip|l2", numbered from 0. */
#ifndef ENGRAM_OPS_CHOICE_H
#define ENGRAM_OPS_CHOICE_H

#include <jansson.h>

/* The number of the choice that is `text`, or -1. */
int engram_choice_find(const char *choices, const char *text);

/* The name of a choice, or null if there are not so many. */
json_t *engram_json_choice(const char *choices, unsigned number);

#endif
