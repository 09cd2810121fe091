/* Codecs as users spell them. */
#ifndef ENGRAM_KV_CODEC_NAME_H
#define ENGRAM_KV_CODEC_NAME_H

#include "kv/codebook.h"

#define ENGRAM_DEFAULT_CODEC "auto"

enum { ENGRAM_MAX_CODEC_NAME = 64 };

/* What is asked for. Each has just one spelling. */
typedef struct {
    engram_method method;
    size_t key_bits, value_bits; /* of Hadamard; 0 for "auto", which may settle on another method */
    bool plain;                  /* not standardised */
} engram_codec_wish;

/* Fails with ENGRAM_ERR_INVALID, and says what the names are. */
engram_status engram_codec_parse(const char *name, engram_codec_wish *out, engram_error *err);

/* Says what was settled on, such as "hadamard, keys 4.6 bits and values 3.4". */
void engram_codec_describe(const engram_codebook *book, char out[ENGRAM_MAX_CODEC_NAME]);

#endif
