/* The exact tokens of documents that were imported as prefixes. Tokenising their text again would
 * not give the same ones. A transcript goes when its document does, or changes. */
#ifndef ENGRAM_STORE_TRANSCRIPTS_H
#define ENGRAM_STORE_TRANSCRIPTS_H

#include "store/store.h"

/* `vocabulary` names what the tokens stand for. */
engram_status engram_store_put_transcript(engram_store *store, int64_t document,
                                          const engram_digest *vocabulary, const int32_t *tokens,
                                          size_t n_tokens, engram_error *err);

/* Appends nothing if the document has none. */
engram_status engram_store_get_transcript(engram_store *store, int64_t document,
                                          engram_digest *vocabulary, engram_buffer *tokens,
                                          engram_error *err);

#endif
