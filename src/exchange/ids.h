/* Lists of unsigned 64-bit ids. The parsers append them to `out` as uint64_t. */
#ifndef ENGRAM_EXCHANGE_IDS_H
#define ENGRAM_EXCHANGE_IDS_H

#include "base/buffer.h"

/* One id, which is all of text[0..n), in decimal digits. */
engram_status engram_id_parse(const char *text, size_t n, uint64_t *out, engram_error *err);

/* An id on each line of decoded text, as a CSV file of one column has them. Blank lines, lines that
 * start with '#', and a heading without digits are passed over. */
engram_status engram_ids_from_text(const char *text, engram_buffer *out, engram_error *err);

/* A whole .npy file of integers, 1-D or with one column. */
engram_status engram_ids_from_npy(const void *bytes, size_t n, engram_buffer *out,
                                  engram_error *err);

/* Fails if an id is there twice, and names both rows, counting from 0. */
engram_status engram_ids_check_distinct(const engram_buffer *ids, engram_error *err);

static inline size_t engram_n_ids(const engram_buffer *ids)
{
    return ids->size / sizeof(uint64_t);
}

#endif
