#include "base/draft.h"

#include "base/clock.h"
#include "base/file.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

engram_status engram_draft_start(const char *path, mode_t mode, engram_draft *out,
                                 engram_error *err)
{
    *out = (engram_draft){.name = path, .fd = -1};
    engram_status st = engram_path_resolve(path, true, &out->target, err);
    if (st != ENGRAM_OK) return st;
    out->temporary = engram_format("%s.%llx", out->target, (unsigned long long)engram_epoch_us());
    if (!out->temporary) return engram_fail_nomem(err);

    struct stat old;
    bool exists = stat(out->target, &old) == 0;
    if (exists && !S_ISREG(old.st_mode))
        return engram_fail(err, ENGRAM_ERR_INVALID, "%s: not a regular file", path);
    if (exists && access(out->target, W_OK) != 0) return engram_fail_errno(err, path);
    out->fd = open(out->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (out->fd < 0) return engram_fail_errno(err, path);
    if (exists) fchmod(out->fd, old.st_mode & 0777);
    return ENGRAM_OK;
}

engram_status engram_draft_put(engram_draft *draft, const void *bytes, size_t n, engram_error *err)
{
    return engram_fd_write(draft->fd, draft->name, bytes, n, err);
}

engram_status engram_draft_end(engram_draft *draft, engram_status outcome, engram_error *err)
{
    engram_status st = outcome;
    if (draft->fd >= 0) {
        if (close(draft->fd) != 0 && st == ENGRAM_OK) st = engram_fail_errno(err, draft->name);
        if (st == ENGRAM_OK) st = engram_file_publish(draft->temporary, draft->target, err);
        if (st != ENGRAM_OK) unlink(draft->temporary);
    }
    free(draft->target);
    free(draft->temporary);
    *draft = (engram_draft){.fd = -1};
    return st;
}

engram_status engram_draft_write(const char *path, const engram_buffer *bytes, mode_t mode,
                                 engram_error *err)
{
    engram_draft draft;
    engram_status st = engram_draft_start(path, mode, &draft, err);
    if (st == ENGRAM_OK) st = engram_draft_put(&draft, bytes->data, bytes->size, err);
    return engram_draft_end(&draft, st, err);
}

engram_status engram_draft_check(const char *path, engram_error *err)
{
    engram_draft draft;
    engram_status st = engram_draft_start(path, 0600, &draft, err);
    engram_draft_end(&draft, ENGRAM_ERR_CANCELLED, NULL);
    return st;
}
