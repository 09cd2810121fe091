#include "base/seal.h"

#include <xxhash.h>

/* magic[4], u32 version, u64 checksum of all that follows, key[32], payload */
enum { CHECKSUM_AT = 8, CHECKED_FROM = 16 };

static uint64_t checksum(const void *entry, size_t n)
{
    return XXH3_64bits((const uint8_t *)entry + CHECKED_FROM, n - CHECKED_FROM);
}

void engram_seal_start(engram_buffer *out, const engram_kind *kind, const engram_digest *key)
{
    engram_buffer_truncate(out, 0);
    engram_buffer_put(out, kind->magic, sizeof kind->magic);
    engram_buffer_put_u32(out, kind->version);
    engram_buffer_put_u64(out, 0);
    engram_buffer_put(out, key->bytes, sizeof key->bytes);
}

engram_status engram_seal_finish(engram_buffer *out, engram_error *err)
{
    if (out->failed) return engram_fail_nomem(err);
    uint64_t sum = checksum(out->data, out->size);
    memcpy((uint8_t *)out->data + CHECKSUM_AT, &sum, sizeof sum);
    return ENGRAM_OK;
}

engram_status engram_seal_open(const void *bytes, size_t n, const engram_kind *kind,
                               const engram_digest *key, engram_reader *payload, engram_error *err)
{
    engram_reader r = {bytes, n, false};
    char magic[sizeof kind->magic];
    engram_digest owner;
    engram_read_bytes(&r, magic, sizeof magic);
    uint32_t version = engram_read_u32(&r);
    uint64_t sum = engram_read_u64(&r);
    engram_read_bytes(&r, owner.bytes, sizeof owner.bytes);

    const char *fault = NULL;
    if (r.failed)
        fault = "cut short";
    else if (memcmp(magic, kind->magic, sizeof magic) != 0)
        fault = "unrecognised content";
    else if (version != kind->version)
        fault = "unknown format version";
    else if (sum != checksum(bytes, n))
        fault = "wrong checksum";
    else if (key && !engram_digest_equal(&owner, key))
        fault = "made by another model, or from other text";
    if (fault) return engram_fail(err, ENGRAM_ERR_CORRUPT, "%s: %s", kind->name, fault);
    *payload = r;
    return ENGRAM_OK;
}

engram_status engram_seal_check(const void *bytes, size_t n, const char *magics, const char *name,
                                engram_error *err)
{
    engram_kind kind = {.version = 1, .name = name};
    for (size_t at = 0; at < strlen(magics); at += sizeof kind.magic + 1) {
        memcpy(kind.magic, magics + at, sizeof kind.magic);
        if (n >= sizeof kind.magic && memcmp(bytes, kind.magic, sizeof kind.magic) == 0) break;
    }
    return engram_seal_open(bytes, n, &kind, NULL, &(engram_reader){0}, err);
}
