/* The kinds of fingerprint, as --fingerprint spells them. */
#ifndef ENGRAM_SKETCH_PRINT_KIND_H
#define ENGRAM_SKETCH_PRINT_KIND_H

#include "base/error.h"

#define ENGRAM_DEFAULT_PRINT_KIND "whitened"

enum { ENGRAM_N_BINS = 8 };

typedef struct {
    char name[64]; /* the same for every spelling of one kind */
    bool fourier;

    /* Of a Fourier fingerprint. */
    unsigned version;
    unsigned bins;                  /* a bit for each */
    bool banded;                    /* if not, all layers count */
    size_t first_layer, last_layer; /* of the band, from 0 */
} engram_print_kind;

engram_status engram_print_kind_parse(const char *text, engram_print_kind *out, engram_error *err);

#endif
