#include "model/fetch/cache.h"

#include "base/file.h"
#include "model/fetch/gguf_file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define DEFAULT_LINK "default"

enum { LOCK_POLL_MS = 100 };

static engram_status repo_folder(const char *repo, char **out, engram_error *err)
{
    char *models = NULL;
    engram_status st = engram_cache_path("models", &models, err);
    if (st != ENGRAM_OK) return st;
    *out = engram_format("%s/%s", models, repo);
    free(models);
    return *out ? ENGRAM_OK : engram_fail_nomem(err);
}

/* Someone who frees disk space by hand may have removed only some of the parts. */
static bool is_whole(const char *first)
{
    engram_gguf_name name;
    bool whole = engram_gguf_name_parse(first, &name);
    while (whole && ++name.part <= name.n_parts) {
        char *path = engram_gguf_name_format(first, name);
        whole = path && access(path, F_OK) == 0;
        free(path);
    }
    return whole;
}

static engram_status follow(const char *folder, const char *link, char **path, engram_error *err)
{
    *path = NULL;
    char *from = engram_format("%s/%s", folder, link);
    if (!from) return engram_fail_nomem(err);
    char *target = realpath(from, NULL);
    engram_status st = target || errno == ENOENT ? ENGRAM_OK : engram_fail_errno(err, from);
    if (target && is_whole(target))
        *path = target;
    else
        free(target);
    free(from);
    return st;
}

engram_status engram_cache_find(const engram_model_name *name, char **path, engram_error *err)
{
    char *folder = NULL;
    *path = NULL;
    engram_status st = repo_folder(name->repo, &folder, err);
    if (st == ENGRAM_OK) st = follow(folder, *name->quant ? name->quant : DEFAULT_LINK, path, err);
    free(folder);
    return st;
}

/* Polls, because a blocked flock() could not be cancelled. The system drops the lock of a process
 * that dies. */
static engram_status wait_for_lock(int fd, const char *path, const engram_observer *observer,
                                   engram_error *err)
{
    for (bool told = false; flock(fd, LOCK_EX | LOCK_NB) != 0; told = true) {
        if (errno != EWOULDBLOCK && errno != EINTR) return engram_fail_errno(err, path);
        if (engram_cancelled(observer)) return engram_poll(observer, err);
        if (!told) engram_warn(observer, "waiting for another pull of this model to finish");
        poll(NULL, 0, LOCK_POLL_MS);
    }
    return ENGRAM_OK;
}

static engram_status lock(engram_cache_slot *slot, const engram_observer *observer,
                          engram_error *err)
{
    char *path = engram_format("%s/.lock", slot->folder);
    if (!path) return engram_fail_nomem(err);
    slot->lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    engram_status st = slot->lock < 0 ? engram_fail_errno(err, path)
                                      : wait_for_lock(slot->lock, path, observer, err);
    free(path);
    return st;
}

engram_status engram_cache_claim(const engram_model_name *name, const engram_observer *observer,
                                 engram_cache_slot *out, engram_error *err)
{
    *out = (engram_cache_slot){.quant = name->quant, .lock = -1};
    engram_status st = repo_folder(name->repo, &out->folder, err);
    if (st == ENGRAM_OK) st = engram_folder_make(out->folder, err);
    if (st == ENGRAM_OK) st = lock(out, observer, err);
    if (st != ENGRAM_OK) return st;
    out->partial = engram_format("%s/.partial-%s", out->folder, name->quant);
    return out->partial ? engram_folder_make(out->partial, err) : engram_fail_nomem(err);
}

void engram_cache_release(engram_cache_slot *slot)
{
    if (slot->partial) rmdir(slot->partial); /* fails, rightly, if there is work to resume */
    if (slot->lock >= 0) close(slot->lock);
    free(slot->partial);
    free(slot->folder);
    *slot = (engram_cache_slot){.lock = -1};
}

/* A reader who comes between the two calls finds nothing, and then waits for the lock. */
static engram_status set_link(const char *folder, const char *link, const char *target,
                              engram_error *err)
{
    char *path = engram_format("%s/%s", folder, link);
    if (!path) return engram_fail_nomem(err);
    unlink(path);
    engram_status st = symlink(target, path) == 0 ? ENGRAM_OK : engram_fail_errno(err, path);
    free(path);
    return st;
}

static engram_status publish_part(const engram_cache_slot *slot, const char *finished,
                                  engram_gguf_name name, engram_error *err)
{
    char *file = engram_gguf_name_format(slot->quant, name);
    char *path = file ? engram_format("%s/%s", slot->folder, file) : NULL;
    engram_status st = path ? engram_file_publish(finished, path, err) : engram_fail_nomem(err);
    if (st == ENGRAM_OK && name.part == 1) st = set_link(slot->folder, slot->quant, file, err);
    free(path);
    free(file);
    return st;
}

/* What cannot be removed wastes space, and does no other harm. */
static void empty_folder(const char *path)
{
    DIR *folder = opendir(path);
    if (!folder) return;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (entry->d_name[0] != '.') unlinkat(dirfd(folder), entry->d_name, 0);
    closedir(folder);
}

engram_status engram_cache_publish(const engram_cache_slot *slot, char *const *parts,
                                   unsigned n_parts, engram_error *err)
{
    engram_status st = ENGRAM_OK;
    engram_gguf_name name = {strlen(slot->quant), n_parts, n_parts};
    /* Backwards, so that the first part and its link come last. */
    for (; st == ENGRAM_OK && name.part >= 1; name.part--)
        st = publish_part(slot, parts[name.part - 1], name, err);
    if (st == ENGRAM_OK) empty_folder(slot->partial);
    return st;
}

engram_status engram_cache_offer_default(const engram_cache_slot *slot, engram_error *err)
{
    char *current = NULL;
    engram_status st = follow(slot->folder, DEFAULT_LINK, &current, err);
    if (st == ENGRAM_OK && !current) st = set_link(slot->folder, DEFAULT_LINK, slot->quant, err);
    free(current);
    return st;
}
