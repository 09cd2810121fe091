#include "model/identity.h"

#include "base/memo.h"

#include <limits.h>
#include <llama.h>
#include <sys/stat.h>

#ifdef __APPLE__
#define st_mtim st_mtimespec
#define st_ctim st_ctimespec
#endif

static const engram_kind memo_kind = {{'E', 'D', 'I', 'G'}, 1, "model digest"};

static bool recall(const engram_digest *key, engram_digest *out)
{
    engram_buffer memo = {0};
    engram_reader r = {.failed = true};
    if (engram_memo_get(key, &memo))
        engram_seal_open(memo.data, memo.size, &memo_kind, key, &r, NULL);
    engram_read_bytes(&r, out->bytes, sizeof out->bytes);
    engram_buffer_free(&memo);
    return engram_reader_done(&r);
}

static void remember(const engram_digest *key, const engram_digest *digest,
                     const engram_observer *observer)
{
    engram_buffer memo = {0};
    engram_seal_start(&memo, &memo_kind, key);
    engram_buffer_put(&memo, digest->bytes, sizeof digest->bytes);
    if (engram_seal_finish(&memo, NULL) == ENGRAM_OK) engram_memo_put(key, &memo, observer);
    engram_buffer_free(&memo);
}

static engram_status identify_file(const char *path, const engram_observer *observer,
                                   engram_digest *out, engram_error *err)
{
    struct stat info;
    if (stat(path, &info) != 0) return engram_fail_errno(err, path);
    /* The change time catches a rewrite that puts the modification time back. */
    int64_t stamp[] = {info.st_size,         (int64_t)info.st_ino, info.st_mtim.tv_sec,
                       info.st_mtim.tv_nsec, info.st_ctim.tv_sec,  info.st_ctim.tv_nsec};
    engram_digest name = engram_digest_of(path, strlen(path));
    engram_digest key = engram_digest_chain(&name, stamp, sizeof stamp);
    if (recall(&key, out)) return ENGRAM_OK;

    engram_status st = engram_digest_file(path, "identifying the model", observer, out, err);
    if (st == ENGRAM_OK) remember(&key, out, observer);
    return st;
}

engram_status engram_model_identify(const char *path, int n_parts, const engram_observer *observer,
                                    engram_digest *out, engram_error *err)
{
    engram_status st = identify_file(path, observer, out, err);
    char stem[PATH_MAX] = "", part[PATH_MAX];
    if (n_parts > 1) llama_split_prefix(stem, sizeof stem, path, 0, n_parts);
    for (int i = 1; st == ENGRAM_OK && i < n_parts; i++) {
        engram_digest digest = {0};
        llama_split_path(part, sizeof part, stem, i, n_parts);
        st = identify_file(part, observer, &digest, err);
        *out = engram_digest_chain(out, digest.bytes, sizeof digest.bytes);
    }
    return st;
}
