/* What an index is made with, and keeps for good. */
#ifndef ENGRAM_VEC_INDEX_SETTINGS_H
#define ENGRAM_VEC_INDEX_SETTINGS_H

#include "base/error.h"
#include "engram_vec.h"

/* As engram_vec_options describes them, with the defaults filled in. Files hold it as it is. */
typedef struct {
    uint32_t dim, bits, metric, method, lane, rerank, n_lists, n_links, ef_build, seed;
} engram_settings;

enum { ENGRAM_MAX_LINKS = 256, ENGRAM_MAX_LISTS = 1 << 20, ENGRAM_MAX_BREADTH = 4096 };

engram_status engram_settings_take(size_t dim, const engram_vec_options *options,
                                   engram_settings *out, engram_error *err);

/* `max_dim` is the option of that name. */
engram_status engram_settings_check(const engram_settings *settings, uint32_t max_dim,
                                    engram_error *err);

/* Fails unless vectors of this dimension suit the index. */
engram_status engram_settings_match(const engram_settings *settings, size_t dim, engram_error *err);

#endif
