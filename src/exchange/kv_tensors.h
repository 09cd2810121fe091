/* The safetensors files of the package engram-kv: a KV cache, without its tokens. */
#ifndef ENGRAM_EXCHANGE_KV_TENSORS_H
#define ENGRAM_EXCHANGE_KV_TENSORS_H

#include "exchange/safetensors.h"

typedef struct {
    engram_safetensors header; /* its metadata says the rest */
    size_t n_layers, n_heads, n_tokens, head_dim;
    double rms[2]; /* of the keys and of the values, decoded */
} engram_kv_tensors;

bool engram_kv_tensors_recognise(const void *bytes, size_t n);

/* Decodes every number, and keeps none. Free out->header, even on failure. */
engram_status engram_kv_tensors_parse(const void *bytes, size_t n, engram_kv_tensors *out,
                                      engram_error *err);

#endif
