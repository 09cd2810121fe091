#include "store/blobs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

typedef struct {
    char text[PATH_MAX];
} path;

/* Blobs spread over 256 folders, by their first byte. SQLite has opened a file in `store`, and
 * takes no path near this length. */
static path folder_of(const char *store, unsigned first_byte)
{
    path p;
    snprintf(p.text, sizeof p.text, "%s/kv/%02x", store, first_byte);
    return p;
}

static path path_of(const char *store, const engram_digest *key)
{
    path p = folder_of(store, key->bytes[0]);
    engram_hex name = engram_digest_hex(key);
    size_t n = strlen(p.text);
    snprintf(p.text + n, sizeof p.text - n, "/%s", name.text);
    return p;
}

bool engram_blob_is_path(const char *rest)
{
    engram_digest key;
    return strncmp(rest, "/kv/", strlen("/kv/")) == 0 &&
           engram_digest_parse(strrchr(rest, '/') + 1, &key);
}

engram_status engram_blob_put(const char *store, const engram_digest *key, const void *bytes,
                              size_t n, engram_error *err)
{
    path folder = folder_of(store, key->bytes[0]), file = path_of(store, key);
    engram_status st = engram_folder_make(folder.text, err);
    return st == ENGRAM_OK ? engram_file_replace(file.text, bytes, n, err) : st;
}

engram_status engram_blob_map(const char *store, const engram_digest *key, engram_mapping *out,
                              engram_error *err)
{
    path file = path_of(store, key);
    return engram_file_map(file.text, out, err);
}

uint64_t engram_blob_size(const char *store, const engram_digest *key)
{
    path file = path_of(store, key);
    struct stat info;
    return stat(file.text, &info) == 0 ? (uint64_t)info.st_size : 0;
}

engram_status engram_blob_remove(const char *store, const engram_digest *key, engram_error *err)
{
    path file = path_of(store, key);
    return unlink(file.text) == 0 || errno == ENOENT ? ENGRAM_OK
                                                     : engram_fail_errno(err, file.text);
}

typedef struct {
    engram_blob_fn *judge;
    void *user;
    uint64_t n_freed;
} weeding;

static engram_status weed_file(weeding *w, int folder, const char *name, engram_error *err)
{
    engram_hex hex;
    engram_digest key;
    struct stat info;
    snprintf(hex.text, sizeof hex.text, "%.*s", (int)sizeof hex.text - 1, name);
    if (!engram_digest_parse(hex.text, &key)) return ENGRAM_OK;
    if (fstatat(folder, name, &info, AT_SYMLINK_NOFOLLOW) != 0) return engram_fail_errno(err, name);

    bool finished = strcmp(hex.text, name) == 0, keep = false;
    engram_status st =
        finished ? w->judge(&key, (uint64_t)info.st_size, &keep, w->user, err) : ENGRAM_OK;
    if (st != ENGRAM_OK || keep) return st;
    if (unlinkat(folder, name, 0) != 0) return engram_fail_errno(err, name);
    w->n_freed += (uint64_t)info.st_size;
    return ENGRAM_OK;
}

/* Done once all are weeded, so that on most file systems only the first sync has work to do. */
static engram_status settle(const char *store, engram_error *err)
{
    engram_status st = ENGRAM_OK;
    for (unsigned byte = 0; st == ENGRAM_OK && byte <= UINT8_MAX; byte++) {
        path name = folder_of(store, byte);
        st = engram_path_settle(name.text, err);
    }
    return st;
}

engram_status engram_blob_weed(const char *store, engram_blob_fn *judge, void *user,
                               uint64_t *n_freed, engram_error *err)
{
    weeding w = {judge, user, 0};
    engram_status st = ENGRAM_OK;
    for (unsigned byte = 0; st == ENGRAM_OK && byte <= UINT8_MAX; byte++) {
        path name = folder_of(store, byte);
        DIR *folder = opendir(name.text);
        if (!folder && errno != ENOENT) st = engram_fail_errno(err, name.text);
        if (!folder) continue;
        for (struct dirent *entry; st == ENGRAM_OK && (entry = readdir(folder));)
            st = weed_file(&w, dirfd(folder), entry->d_name, err);
        closedir(folder);
    }
    *n_freed += w.n_freed;
    return st == ENGRAM_OK ? settle(store, err) : st;
}

engram_status engram_blob_free_space(const char *store, uint64_t *out, engram_error *err)
{
    struct statvfs disk;
    if (statvfs(store, &disk) != 0) return engram_fail_errno(err, store);
    *out = engram_disk_room(&disk);
    return ENGRAM_OK;
}
