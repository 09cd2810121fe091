#include "exchange/bundle.h"

#include "base/number.h"
#include "base/reader.h"
#include "exchange/fault.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <xxhash.h>

enum { STRIDE = 4 << 20, HEADER_AT = ENGRAM_SAFETENSORS_PREFIX };

const engram_bundle_tensor engram_bundle_tensors[ENGRAM_BUNDLE_N_PARTS] = {
    {"documents"},
    {"search_keys", "profile"},
    {"value_codes", "lens"},
    {"fingerprints", "space"},
    {"kv"},
    {"codebooks"},
};

engram_digest engram_bundle_checksum(const engram_bundle *bundle)
{
    engram_digest sum =
        engram_digest_chain(&bundle->identity, bundle->model, strlen(bundle->model));
    for (size_t i = 0; i < ENGRAM_BUNDLE_N_PARTS; i++)
        if (engram_bundle_tensors[i].maker)
            sum = engram_digest_chain(&sum, &bundle->parts[i].maker, sizeof(engram_digest));
    return sum;
}

bool engram_bundle_recognise(const void *bytes, size_t n)
{
    return engram_safetensors_mentions(bytes, n, "\"" ENGRAM_BUNDLE_FORMAT "\"");
}

static void let_go(const engram_bundle_reader *r)
{
    if (r->mapped) madvise((void *)r->bytes, r->size, MADV_DONTNEED);
}

static bool next_entry(engram_reader *rest, engram_bundle_part part, engram_bundle_entry *out)
{
    if (part == ENGRAM_BUNDLE_DOCUMENTS) {
        const uint8_t *end = memchr(rest->next, '\n', rest->left);
        out->size = end ? (size_t)(end + 1 - rest->next) : SIZE_MAX;
    } else {
        engram_read_bytes(rest, &out->name, sizeof out->name);
        out->size = engram_read_u64(rest);
    }
    out->bytes = engram_take(rest, 1, out->size);
    return out->bytes != NULL;
}

engram_status engram_bundle_each(const engram_bundle_reader *r, engram_bundle_part part,
                                 engram_bundle_fn *visit, void *user, engram_error *err)
{
    engram_reader rest = {r->bytes + r->bundle.parts[part].offset, r->bundle.parts[part].size};
    engram_status st = ENGRAM_OK;
    while (st == ENGRAM_OK && rest.left > 0) {
        engram_bundle_entry entry = {.offset = (uint64_t)(rest.next - r->bytes)};
        if (!next_entry(&rest, part, &entry))
            return engram_fail_at(err, ENGRAM_ERR_CORRUPT, entry.offset,
                                  "an entry runs past the end of %s",
                                  engram_bundle_tensors[part].name);
        st = visit(&entry, user, err);
        if (entry.offset / STRIDE != (uint64_t)(rest.next - r->bytes) / STRIDE) let_go(r);
    }
    return st;
}

static engram_status read_digest(const engram_safetensors *header, const char *key,
                                 engram_digest *out, engram_error *err)
{
    if (engram_digest_parse(engram_safetensors_metadata(header, key), out)) return ENGRAM_OK;
    return engram_fail_at(err, ENGRAM_ERR_CORRUPT, HEADER_AT, "the metadata's %s is not a digest",
                          key);
}

static engram_status count(const engram_bundle_entry *entry, void *n, engram_error *err)
{
    (void)entry, (void)err;
    ++*(uint64_t *)n;
    return ENGRAM_OK;
}

static engram_status read_part(engram_bundle_reader *r, const engram_safetensors *header,
                               engram_bundle_part part, engram_error *err)
{
    const engram_bundle_tensor *want = &engram_bundle_tensors[part];
    const engram_safetensor *t = engram_safetensors_find(header, want->name);
    char key[32], *end = NULL;
    snprintf(key, sizeof key, "%s_xxh3", want->name);
    const char *sum = engram_safetensors_metadata(header, key);
    r->bundle.parts[part].checksum = strtoull(sum, &end, 16);
    engram_status st = ENGRAM_OK;
    if (want->maker) st = read_digest(header, want->maker, &r->bundle.parts[part].maker, err);
    if (st != ENGRAM_OK || (!t && !*sum && part != ENGRAM_BUNDLE_DOCUMENTS)) return st;

    if (!t || t->size == 0 || strcmp(t->dtype, "U8") != 0 || end == sum || *end != '\0')
        return engram_fail_at(err, ENGRAM_ERR_CORRUPT, HEADER_AT,
                              "expected the tensor %s, of U8, and its checksum", want->name);
    r->bundle.parts[part].offset = t->offset;
    r->bundle.parts[part].size = t->size;
    return engram_bundle_each(r, part, count, &r->bundle.parts[part].n_entries, err);
}

static engram_status read_header(engram_bundle_reader *r, const engram_safetensors *header,
                                 engram_error *err)
{
    engram_bundle *b = &r->bundle;
    const char *version = engram_safetensors_metadata(header, "version");
    if (strcmp(version, ENGRAM_BUNDLE_VERSION) != 0)
        return engram_fail_at(
            err, ENGRAM_ERR_UNSUPPORTED, HEADER_AT,
            "a bundle of version \"%s\"; this Engram reads " ENGRAM_BUNDLE_VERSION, version);
    const char *model = engram_safetensors_metadata(header, "model");
    if (strlen(model) >= sizeof b->model)
        return engram_fail_at(err, ENGRAM_ERR_LIMIT, HEADER_AT, "the model's name is too long");
    snprintf(b->model, sizeof b->model, "%s", model);

    engram_digest claimed;
    engram_status st = read_digest(header, "identity", &b->identity, err);
    if (st == ENGRAM_OK) st = read_digest(header, "checksum", &claimed, err);
    for (engram_bundle_part part = 0; st == ENGRAM_OK && part < ENGRAM_BUNDLE_N_PARTS; part++)
        st = read_part(r, header, part, err);
    engram_digest sum = engram_bundle_checksum(b);
    if (st != ENGRAM_OK || engram_digest_equal(&sum, &claimed)) return st;
    return engram_fail_at(err, ENGRAM_ERR_CORRUPT, HEADER_AT,
                          "the metadata is damaged: wrong checksum");
}

engram_status engram_bundle_parse(engram_bundle_reader *r, engram_error *err)
{
    engram_safetensors header;
    r->bundle = (engram_bundle){0};
    engram_status st = engram_safetensors_parse_shared(r->bytes, r->size, &header, err);
    if (st == ENGRAM_OK) st = read_header(r, &header, err);
    engram_safetensors_free(&header);
    return st;
}

static engram_status verify_part(const engram_bundle_reader *r, size_t part, XXH3_state_t *hash,
                                 const engram_observer *observer, engram_error *err)
{
    uint64_t offset = r->bundle.parts[part].offset, size = r->bundle.parts[part].size;
    engram_status st = ENGRAM_OK;
    XXH3_64bits_reset(hash);
    for (size_t done = 0; st == ENGRAM_OK && done < size; done += STRIDE) {
        XXH3_64bits_update(hash, r->bytes + offset + done, engram_min(STRIDE, size - done));
        let_go(r);
        st = engram_poll(observer, err);
    }
    if (st != ENGRAM_OK || size == 0 || XXH3_64bits_digest(hash) == r->bundle.parts[part].checksum)
        return st;
    return engram_fail_at(err, ENGRAM_ERR_CORRUPT, offset,
                          "the %llu bytes of %s are damaged: wrong checksum",
                          (unsigned long long)size, engram_bundle_tensors[part].name);
}

engram_status engram_bundle_verify(const engram_bundle_reader *r, const engram_observer *observer,
                                   engram_error *err)
{
    XXH3_state_t *hash = XXH3_createState();
    engram_status st = hash ? ENGRAM_OK : engram_fail_nomem(err);
    for (size_t part = 0; st == ENGRAM_OK && part < ENGRAM_BUNDLE_N_PARTS; part++)
        st = verify_part(r, part, hash, observer, err);
    XXH3_freeState(hash);
    return st;
}
