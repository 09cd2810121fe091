/* Bytes that a client has left with a document. Like text, they are never evicted. They go when the
 * document does. */
#ifndef ENGRAM_STORE_ATTACHMENTS_H
#define ENGRAM_STORE_ATTACHMENTS_H

#include "store/store.h"

engram_status engram_store_put_attachment(engram_store *store, int64_t document,
                                          const engram_buffer *bytes, engram_error *err);

/* Appends the bytes. ENGRAM_ERR_NOT_FOUND if there are none, and ENGRAM_ERR_CORRUPT if they do not
 * match their digest. */
engram_status engram_store_get_attachment(engram_store *store, int64_t document, engram_buffer *out,
                                          engram_error *err);

#endif
