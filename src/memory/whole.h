/* A whole document as one prefix: what `ask --in` answers from, and what a slot file holds. */
#ifndef ENGRAM_MEMORY_WHOLE_H
#define ENGRAM_MEMORY_WHOLE_H

#include "memory/handle.h"
#include "memory/prefix.h"
#include "store/documents.h"

/* `tokens` holds an opening, and gains the document; or if that has a transcript for this model,
 * becomes that. Appends the document's text, and sets *last_line, as engram_document_text() does.
 * More than `limit` tokens are ENGRAM_ERR_LIMIT. Call it inside a transaction. */
engram_status engram_whole_tokens(engram_engine *engine, const engram_stored_document *document,
                                  size_t limit, engram_buffer *tokens, engram_buffer *text,
                                  uint64_t *last_line, engram_error *err);

/* Borrows a context for a prefix that is not asked about. Under LongRoPE the size of a context
 * changes its KV, so it is that of the handle's options, if they give one. */
engram_status engram_whole_context(engram_engine *engine, size_t n_tokens, engram_context **out,
                                   engram_error *err);

/* Fetches or computes a document's prefix, which borrows `tokens`, and counts a use of it. Free
 * both, even on failure. */
engram_status engram_whole_obtain(engram_engine *engine, const char *name, const char *space,
                                  engram_buffer *tokens, engram_context **context,
                                  engram_prefix *out, engram_error *err);

/* Computes the prefixes that the handle has imported without their KV. */
engram_status engram_whole_catch_up(engram *memory, engram_error *err);

#endif
