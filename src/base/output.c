#include "base/output.h"

#include "base/clock.h"
#include "base/file.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Without `bytes`, it stops short of replacing anything. */
static engram_status write_through(const char *path, const char *target, const char *temporary,
                                   const engram_buffer *bytes, mode_t mode, engram_error *err)
{
    struct stat old;
    bool exists = stat(target, &old) == 0;
    if (exists && !S_ISREG(old.st_mode))
        return engram_fail(err, ENGRAM_ERR_INVALID, "%s: not a regular file", path);
    if (exists && access(target, W_OK) != 0) return engram_fail_errno(err, path);
    int fd = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (fd < 0) return engram_fail_errno(err, path);
    if (exists) fchmod(fd, old.st_mode & 0777);

    engram_status st = bytes ? engram_fd_write(fd, path, bytes->data, bytes->size, err) : ENGRAM_OK;
    if (close(fd) != 0 && st == ENGRAM_OK) st = engram_fail_errno(err, path);
    if (st == ENGRAM_OK && bytes) st = engram_file_publish(temporary, target, err);
    if (st != ENGRAM_OK || !bytes) unlink(temporary);
    return st;
}

engram_status engram_output_write(const char *path, const engram_buffer *bytes, mode_t mode,
                                  engram_error *err)
{
    char *target = NULL;
    engram_status st = engram_path_resolve(path, true, &target, err);
    if (st != ENGRAM_OK) return st;
    char *temporary = engram_format("%s.%llx", target, (unsigned long long)engram_epoch_us());
    st = temporary ? write_through(path, target, temporary, bytes, mode, err)
                   : engram_fail_nomem(err);
    free(temporary);
    free(target);
    return st;
}

engram_status engram_output_check(const char *path, engram_error *err)
{
    return engram_output_write(path, NULL, 0600, err);
}
