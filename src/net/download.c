#include "net/download.h"

#include "base/file.h"
#include "net/url.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

typedef struct {
    const engram_download *download;
    int fd;
    const engram_http *http; /* of a download without a size */
} destination;

static engram_status store(uint64_t offset, const void *bytes, size_t n, void *user,
                           engram_error *err)
{
    const destination *to = user;
    const engram_download *d = to->download;
    engram_status st = engram_fd_write_at(to->fd, d->path, bytes, n, offset, err);
    if (st == ENGRAM_OK && offset + n < d->size)
        engram_progress(d->observer, d->activity, "bytes", offset + n, d->size);
    return st;
}

/* Better to say so now than to fill the disk for an hour first. */
static engram_status check_room(const destination *to, uint64_t needed, engram_error *err)
{
    struct statvfs disk;
    if (fstatvfs(to->fd, &disk) != 0) return ENGRAM_OK; /* it cannot tell */
    uint64_t room = engram_disk_room(&disk);
    if (needed <= room) return ENGRAM_OK;
    return engram_fail(err, ENGRAM_ERR_FULL,
                       "%s: the disk has %.0f MB free, and %.0f MB are needed", to->download->path,
                       (double)room / 1e6, (double)needed / 1e6);
}

static engram_status complete(engram_http *http, destination *to, engram_error *err)
{
    const engram_download *d = to->download;
    struct stat info;
    if (fstat(to->fd, &info) != 0) return engram_fail_errno(err, d->path);
    uint64_t have = (uint64_t)info.st_size;
    if (have > d->size) {
        if (ftruncate(to->fd, 0) != 0) return engram_fail_errno(err, d->path);
        have = 0;
    }
    engram_status st = check_room(to, d->size - have, err);
    if (st == ENGRAM_OK) st = engram_http_stream(http, d->url, have, d->size, store, to, err);
    return st;
}

engram_status engram_download_run(engram_http *http, const engram_download *download,
                                  engram_error *err)
{
    destination to = {download, open(download->path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666)};
    if (to.fd < 0) return engram_fail_errno(err, download->path);
    engram_status st = complete(http, &to, err);
    if (close(to.fd) != 0 && st == ENGRAM_OK) st = engram_fail_errno(err, download->path);
    if (st == ENGRAM_OK)
        engram_progress(download->observer, download->activity, "bytes", download->size,
                        download->size);
    return st;
}

static engram_status store_unsized(uint64_t offset, const void *bytes, size_t n, void *user,
                                   engram_error *err)
{
    const destination *to = user;
    const engram_download *d = to->download;
    uint64_t length = engram_http_length(to->http);
    if (length > d->size || offset + n > d->size)
        return engram_url_fail_too_large(d->url, d->size, err);
    if (offset == 0 && ftruncate(to->fd, 0) != 0) return engram_fail_errno(err, d->path);
    engram_status st = offset == 0 ? check_room(to, length, err) : ENGRAM_OK;
    if (st == ENGRAM_OK) st = engram_fd_write_at(to->fd, d->path, bytes, n, offset, err);
    if (st == ENGRAM_OK && length > 0)
        engram_progress(d->observer, d->activity, "bytes", offset + n, length);
    return st;
}

engram_status engram_download_unsized(engram_http *http, const engram_download *download, int fd,
                                      engram_error *err)
{
    destination to = {download, fd, http};
    return engram_http_stream(http, download->url, 0, UINT64_MAX, store_unsized, &to, err);
}
