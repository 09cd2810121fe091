/* The names of models on the hub: OWNER/NAME[:QUANT], and the short names that stand for them. */
#ifndef ENGRAM_MODEL_FETCH_NAME_H
#define ENGRAM_MODEL_FETCH_NAME_H

#include "base/error.h"

enum {
    ENGRAM_REPO_PART_MAX = 96, /* the hub's limit on an owner, and on a name */
    ENGRAM_QUANT_MAX = 31
};

/* Both fields are safe in a URL and in a path: neither can lead out of a folder. */
typedef struct {
    char repo[2 * ENGRAM_REPO_PART_MAX + 2];
    char quant[ENGRAM_QUANT_MAX + 1]; /* in lower case; empty for the default */
} engram_model_name;

engram_status engram_model_name_parse(const char *text, engram_model_name *out, engram_error *err);

/* Copies text[0..n) in lower case, if it can be the name of a quantisation. */
bool engram_quant_copy(char out[static ENGRAM_QUANT_MAX + 1], const char *text, size_t n);

#endif
