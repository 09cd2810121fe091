#include "exchange/bundle.h"

#include "base/file.h"

#include <jansson.h>
#include <stdio.h>
#include <unistd.h>
#include <xxhash.h>

/* Sizes are known only at the end, so the header gets more room than it can need. */
enum { HEADER_ROOM = 4096 };

engram_status engram_bundle_start(engram_bundle_writer *w, engram_draft *out, engram_error *err)
{
    *w = (engram_bundle_writer){.out = out, .hash = XXH3_createState()};
    if (!w->hash) return engram_fail_nomem(err);
    return lseek(out->fd, HEADER_ROOM, SEEK_SET) < 0 ? engram_fail_errno(err, out->name)
                                                     : ENGRAM_OK;
}

static engram_status put_bytes(engram_bundle_writer *w, engram_bundle_part part, const void *bytes,
                               size_t n, engram_error *err)
{
    if (w->bundle.parts[part].size == 0) XXH3_64bits_reset(w->hash);
    XXH3_64bits_update(w->hash, bytes, n);
    w->bundle.parts[part].size += n;
    w->bundle.parts[part].checksum = XXH3_64bits_digest(w->hash);
    return engram_draft_put(w->out, bytes, n, err);
}

engram_status engram_bundle_put(engram_bundle_writer *w, engram_bundle_part part,
                                const engram_bundle_entry *entry, engram_error *err)
{
    const struct {
        engram_digest name;
        uint64_t size;
    } label = {entry->name, entry->size};
    engram_status st = ENGRAM_OK;
    w->bundle.parts[part].n_entries++;
    if (part != ENGRAM_BUNDLE_DOCUMENTS) st = put_bytes(w, part, &label, sizeof label, err);
    return st == ENGRAM_OK ? put_bytes(w, part, entry->bytes, entry->size, err) : st;
}

static bool set_digest(json_t *metadata, const char *key, const engram_digest *digest)
{
    engram_hex hex = engram_digest_hex(digest);
    return json_object_set_new(metadata, key, json_string(hex.text)) == 0;
}

/* NULL if out of memory. */
static json_t *describe(const engram_bundle *b)
{
    engram_digest sum = engram_bundle_checksum(b);
    json_t *metadata = json_pack("{ss ss ss}", "format", ENGRAM_BUNDLE_FORMAT, "version",
                                 ENGRAM_BUNDLE_VERSION, "model", b->model);
    bool ok =
        set_digest(metadata, "identity", &b->identity) && set_digest(metadata, "checksum", &sum);
    for (size_t i = 0; ok && i < ENGRAM_BUNDLE_N_PARTS; i++) {
        const engram_bundle_tensor *t = &engram_bundle_tensors[i];
        char key[32];
        snprintf(key, sizeof key, "%s_xxh3", t->name);
        if (t->maker) ok = set_digest(metadata, t->maker, &b->parts[i].maker);
        if (ok && b->parts[i].size > 0)
            ok = json_object_set_new(
                     metadata, key,
                     json_sprintf("%016llx", (unsigned long long)b->parts[i].checksum)) == 0;
    }
    if (ok) return metadata;
    json_decref(metadata);
    return NULL;
}

static engram_status write_header(engram_bundle_writer *w, engram_error *err)
{
    engram_safetensor list[ENGRAM_BUNDLE_N_PARTS];
    size_t n = 0;
    for (size_t i = 0; i < ENGRAM_BUNDLE_N_PARTS; i++) {
        uint64_t size = w->bundle.parts[i].size;
        if (size > 0)
            list[n++] =
                (engram_safetensor){engram_bundle_tensors[i].name, "U8", 1, {size}, 0, size};
    }
    engram_buffer header = {0};
    engram_status st =
        engram_safetensors_put_header(describe(&w->bundle), list, n, HEADER_ROOM, &header, err);
    if (st == ENGRAM_OK)
        st = engram_fd_write_at(w->out->fd, w->out->name, header.data, header.size, 0, err);
    engram_buffer_free(&header);
    return st;
}

engram_status engram_bundle_end(engram_bundle_writer *w, engram_status outcome, engram_error *err)
{
    XXH3_freeState(w->hash);
    w->hash = NULL;
    return outcome == ENGRAM_OK ? write_header(w, err) : outcome;
}
