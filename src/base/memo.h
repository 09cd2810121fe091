/* Small facts about models that are slow to work out, kept in the user's cache folder so that every
 * store shares them. Each is a sealed entry, which its reader checks. */
#ifndef ENGRAM_BASE_MEMO_H
#define ENGRAM_BASE_MEMO_H

#include "base/seal.h"

/* Appends the entry, if there is one. */
bool engram_memo_get(const engram_digest *key, engram_buffer *out);

/* A failure only costs time, so it is a warning. */
void engram_memo_put(const engram_digest *key, const engram_buffer *entry,
                     const engram_observer *observer);

#endif
