/* XXH3, compiled in, so that the library needs no other. */
#ifndef ENGRAM_VEC_INDEX_CHECKSUM_H
#define ENGRAM_VEC_INDEX_CHECKSUM_H

#include <stddef.h>
#include <stdint.h>

uint64_t engram_checksum(const void *bytes, size_t n, uint64_t seed);

#endif
