/* A slice: a run of one bank's tokens, stored without loss. Prefixes are made of these.
 * docs/formats.md specifies the bytes. */
#ifndef ENGRAM_KV_SLICE_H
#define ENGRAM_KV_SLICE_H

#include "base/seal.h"
#include "kv/bank.h"

/* Replaces the contents of `out` with the positions from `first` up to `end`, which the bank has,
 * sealed under `key`. */
engram_status engram_slice_encode(const engram_bank *bank, size_t first, size_t end,
                                  const engram_digest *key, engram_buffer *out, engram_error *err);

/* The bank borrows the bytes. Anything wrong with them is ENGRAM_ERR_CORRUPT. */
engram_status engram_slice_open(const engram_digest *key, const void *bytes, size_t size,
                                engram_bank *out, engram_error *err);

#endif
