/* SQLite without a catalogue. Another back end has it stem words and list metadata, so that the two
 * agree on every word and on the spelling of every number. */
#ifndef ENGRAM_STORE_SQLITE_SCRATCH_H
#define ENGRAM_STORE_SQLITE_SCRATCH_H

#include "store/store.h"

/* It serves engram_store_stem() and the call below. Release *out with engram_store_close(). */
engram_status engram_sqlite_open_scratch(engram_store **out, engram_error *err);

/* Appends a JSON array of the metadata's different fields. */
engram_status engram_sqlite_list_fields(engram_store *scratch, const char *metadata,
                                        engram_buffer *out, engram_error *err);

#endif
