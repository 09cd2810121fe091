#include "base/memo.h"

#include "base/file.h"

#include <stdlib.h>

enum { MAX_MEMO = 64 << 20 };

static engram_status memo_path(const engram_digest *key, bool make_folder, char **path,
                               engram_error *err)
{
    char *folder = NULL;
    engram_status st = engram_cache_path("memos", &folder, err);
    if (st == ENGRAM_OK && make_folder) st = engram_folder_make(folder, err);
    engram_hex name = engram_digest_hex(key);
    *path = st == ENGRAM_OK ? engram_format("%s/%s", folder, name.text) : NULL;
    free(folder);
    return st == ENGRAM_OK && !*path ? engram_fail_nomem(err) : st;
}

bool engram_memo_get(const engram_digest *key, engram_buffer *out)
{
    char *path = NULL;
    bool found = memo_path(key, false, &path, NULL) == ENGRAM_OK &&
                 engram_file_read(path, MAX_MEMO, out, NULL) == ENGRAM_OK;
    free(path);
    return found;
}

void engram_memo_put(const engram_digest *key, const engram_buffer *entry,
                     const engram_observer *observer)
{
    char *path = NULL;
    engram_error err;
    if (memo_path(key, true, &path, &err) != ENGRAM_OK ||
        engram_file_replace(path, entry->data, entry->size, &err) != ENGRAM_OK)
        engram_warn(observer, "%s; the model will take longer to start", err.message);
    free(path);
}
