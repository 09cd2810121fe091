/* Mending a splice: correcting passages that were read alone for having been put after others.
 *
 * It takes no evaluation, only the model's drift, which is measured once and remembered in the
 * user's cache. All here need an engine whose KV can be spliced. */
#ifndef ENGRAM_MEMORY_MEND_H
#define ENGRAM_MEMORY_MEND_H

#include "memory/held.h"

/* Fills the engine's drift, unless that is done. Measuring it costs as much as reading about 2,400
 * tokens, and replaces the reading context. */
engram_status engram_need_drift(engram_engine *engine, engram_error *err);

/* Replaces a context's contents with n pieces, and mends all but the first n_exact. This may call
 * engram_need_drift(). */
engram_status engram_restore_pieces(engram_engine *engine, engram_context *context,
                                    const engram_piece *pieces, size_t n, size_t n_exact,
                                    engram_error *err);

/* The same for the engine's opening_kv and then some passages. */
engram_status engram_restore_mended(engram_engine *engine, engram_context *context,
                                    const engram_held_list *passages, engram_error *err);

#endif
