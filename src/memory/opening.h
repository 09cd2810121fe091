/* The opening: the tokens that every prompt starts with. They hold attention's sinks, so their KV
 * is kept exact. */
#ifndef ENGRAM_MEMORY_OPENING_H
#define ENGRAM_MEMORY_OPENING_H

#include "memory/held.h"

/* Fills the engine's opening_kv, for passages to be spliced behind, unless that is done. This may
 * replace the reading context. The engine has a geometry that is not recurrent. */
engram_status engram_need_opening(engram_engine *engine, engram_error *err);

/* Borrows a context that holds the opening and has room for n_more tokens. */
engram_status engram_open_context(engram_engine *engine, engram_purpose purpose, size_t n_more,
                                  engram_context **out, engram_error *err);

#endif
