/* The envelope of every cache entry: what it is, whose it is, and whether it is whole.
 *
 * An entry carries the key that it was stored under, and keys depend on the model that made it. So
 * neither a renamed file nor a confused catalogue can pass one model's KV to another. */
#ifndef ENGRAM_BASE_SEAL_H
#define ENGRAM_BASE_SEAL_H

#include "base/buffer.h"
#include "base/digest.h"
#include "base/reader.h"

typedef struct {
    char magic[4];
    uint32_t version;
    const char *name; /* for messages */
} engram_kind;

/* Empties `out` and starts an entry. Append the payload, then call engram_seal_finish(). */
void engram_seal_start(engram_buffer *out, const engram_kind *kind, const engram_digest *key);
engram_status engram_seal_finish(engram_buffer *out, engram_error *err);

/* Checks an entry, which may have any key if `key` is NULL, and points `payload` into it. Fails
 * with ENGRAM_ERR_CORRUPT, whatever is wrong: the remedy is always to make the entry again. */
engram_status engram_seal_open(const void *bytes, size_t n, const engram_kind *kind,
                               const engram_digest *key, engram_reader *payload, engram_error *err);

/* The same for an entry at version 1 of any of some kinds, whose magics have spaces between them.
 */
engram_status engram_seal_check(const void *bytes, size_t n, const char *magics, const char *name,
                                engram_error *err);

/* For a payload that passes its checksum and still makes no sense. */
static inline engram_status engram_fail_malformed(engram_error *err, const engram_kind *kind)
{
    return engram_fail(err, ENGRAM_ERR_CORRUPT, "%s: malformed", kind->name);
}

#endif
