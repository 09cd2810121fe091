/* Prefixes: the exact KV of a sequence of tokens.
 *
 * A prefix is stored in chunks, each named by the digest of all the tokens up to its end. Texts
 * that start alike share chunks, and one that grows keeps those it had. */
#ifndef ENGRAM_MEMORY_PREFIX_H
#define ENGRAM_MEMORY_PREFIX_H

#include "memory/held.h"

/* Also the batch size, so a chunk's bits do not depend on where the computing was resumed. */
enum { ENGRAM_CHUNK_TOKENS = 256 };

/* Fetches the chunks that the store has, and computes the rest, storing each as it is finished.
 * `document` is what the tokens came from, or 0. The engine has a geometry. Free `chunks`, even on
 * failure. */
engram_status engram_prefix_obtain(engram_engine *engine, engram_run tokens, int64_t document,
                                   engram_held_list *chunks, engram_error *err);

/* Counts a use of the chunks, and drops those made from the document's earlier texts. */
void engram_prefix_settle(engram_engine *engine, const engram_held_list *chunks);

/* Fills the engine's opening_kv, unless that is done. This may replace the reading context. */
engram_status engram_need_opening(engram_engine *engine, engram_error *err);

/* Borrows a context that holds the opening and has room for n_more tokens. */
engram_status engram_open_context(engram_engine *engine, engram_purpose purpose, size_t n_more,
                                  engram_context **out, engram_error *err);

#endif
