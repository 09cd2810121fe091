#include "model/fetch/listing.h"

#include "base/json.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

bool engram_is_hex(const char *text, size_t n)
{
    return strspn(text, "0123456789abcdef") == n && text[n] == '\0';
}

/* A path ends up in a URL, where ".." would climb, and on the user's terminal. */
static bool is_plain(const char *path)
{
    for (const char *c = path; *c != '\0'; c++)
        if ((unsigned char)*c < ' ' || *c == '\x7F') return false;
    for (;;) {
        size_t n = strcspn(path, "/");
        if (strspn(path, ".") == n) return false;
        if (path[n] == '\0') return true;
        path += n + 1;
    }
}

static engram_status malformed(engram_error *err)
{
    return engram_fail(err, ENGRAM_ERR_NETWORK, "the hub's list of files is malformed");
}

static engram_status add_entry(engram_listing *listing, json_t *entry, engram_error *err)
{
    const char *type = NULL, *path = NULL;
    json_int_t size = 0;
    if (json_unpack(entry, "{s:s, s:s}", "type", &type, "path", &path) != 0) return malformed(err);
    if (strcmp(type, "file") != 0 || !is_plain(path)) return ENGRAM_OK;
    if (json_unpack(entry, "{s:I}", "size", &size) != 0 || size < 0) return malformed(err);

    const json_t *lfs = json_object_get(entry, "lfs");
    engram_hub_file file = {.size = (uint64_t)size, .lfs = json_is_object(lfs)};
    const char *oid = json_string_value(json_object_get(file.lfs ? lfs : entry, "oid"));
    size_t n_digits = file.lfs ? sizeof file.checksum.text - 1 : ENGRAM_SHA1_DIGITS;
    if (oid && engram_is_hex(oid, n_digits)) memcpy(file.checksum.text, oid, n_digits);

    file.path = strdup(path);
    if (!file.path || !engram_buffer_extend(&listing->storage, sizeof file)) {
        free(file.path);
        return engram_fail_nomem(err);
    }
    listing->files = listing->storage.data;
    listing->files[listing->n_files++] = file;
    return ENGRAM_OK;
}

engram_status engram_listing_add(engram_listing *listing, const char *json, size_t n,
                                 engram_error *err)
{
    json_t *page = engram_json_load(json, n, 0, NULL);
    if (!page && errno == ENOMEM) return engram_fail_nomem(err);
    engram_status st = json_is_array(page) ? ENGRAM_OK : malformed(err);
    for (size_t i = 0; st == ENGRAM_OK && i < json_array_size(page); i++)
        st = add_entry(listing, json_array_get(page, i), err);
    json_decref(page);
    return st;
}

const engram_hub_file *engram_listing_find(const engram_listing *listing, const char *path)
{
    for (size_t i = 0; i < listing->n_files; i++)
        if (strcmp(listing->files[i].path, path) == 0) return &listing->files[i];
    return NULL;
}

void engram_listing_free(engram_listing *listing)
{
    for (size_t i = 0; i < listing->n_files; i++) free(listing->files[i].path);
    engram_buffer_free(&listing->storage);
    *listing = (engram_listing){0};
}
