#include "memory/parcel.h"

#include "net/download.h"
#include "net/url.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define DEFAULT_LIMIT (UINT64_C(16) << 30)

#define UPLOAD "upload:"

static bool is_upload(const char *name)
{
    return strncmp(name, UPLOAD, strlen(UPLOAD)) == 0;
}

bool engram_is_absolute_origin(const char *name)
{
    return *name == '/' || is_upload(name) || engram_is_url(name);
}

engram_status engram_origin_of(const char *name, engram_buffer *out, engram_error *err)
{
    struct stat info;
    if (is_upload(name) && stat(name, &info) != 0) {
        engram_buffer_puts(out, name);
        return engram_buffer_status(out, err);
    }
    if (engram_is_url(name)) {
        engram_url_put_public(out, name);
        return engram_buffer_status(out, err);
    }
    char *path = NULL;
    bool is_folder = stat(name, &info) == 0 && S_ISDIR(info.st_mode);
    engram_status st = engram_path_resolve(name, is_folder, &path, err);
    if (st == ENGRAM_OK) engram_buffer_puts(out, path);
    free(path);
    return st == ENGRAM_OK ? engram_buffer_status(out, err) : st;
}

/* Into the user's cache, since /tmp is often memory. The hub's token is not for this host. */
static engram_status download(const char *url, uint64_t limit, const engram_observer *observer,
                              engram_parcel *parcel, engram_error *err)
{
    char *folder = NULL;
    engram_http *http = NULL;
    engram_status st = engram_cache_path("downloads", &folder, err);
    if (st == ENGRAM_OK) st = engram_folder_make(folder, err);
    if (st == ENGRAM_OK) st = engram_file_nameless(folder, &parcel->fd, err);
    if (st == ENGRAM_OK)
        st = engram_http_open(&(engram_http_options){.observer = observer}, &http, err);
    engram_download job = {url, folder, limit, "downloading", observer};
    if (st == ENGRAM_OK) st = engram_download_unsized(http, &job, parcel->fd, err);
    engram_http_close(http);
    free(folder);
    return st;
}

static engram_status open_local(const char *path, uint64_t limit, engram_parcel *parcel,
                                engram_error *err)
{
    struct stat info;
    parcel->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (parcel->fd < 0 || fstat(parcel->fd, &info) != 0) return engram_fail_errno(err, path);
    parcel->is_local = true;
    parcel->is_folder = S_ISDIR(info.st_mode);
    if (parcel->is_folder || (uint64_t)info.st_size <= limit) return ENGRAM_OK;
    return engram_fail(err, ENGRAM_ERR_LIMIT, "%s: larger than the limit of %llu bytes", path,
                       (unsigned long long)limit);
}

static engram_status map(engram_parcel *parcel, engram_error *err)
{
    engram_mapping mapped = {0};
    engram_status st = engram_buffer_status(&parcel->name, err);
    if (st == ENGRAM_OK && !parcel->is_folder)
        st = engram_fd_map(parcel->fd, parcel->name.data, &mapped, err);
    parcel->bytes = mapped.bytes;
    parcel->size = mapped.size;
    return st;
}

engram_status engram_parcel_of_upload(int fd, const char *name, engram_parcel *out,
                                      engram_error *err)
{
    *out = (engram_parcel){.fd = fcntl(fd, F_DUPFD_CLOEXEC, 0)};
    if (out->fd < 0) return engram_fail_errno(err, name);
    engram_buffer_puts(&out->name, name);
    engram_buffer_printf(&out->origin, UPLOAD "%s", name);
    return out->origin.failed ? engram_fail_nomem(err) : map(out, err);
}

engram_status engram_parcel_open(const char *name, uint64_t limit, const engram_observer *observer,
                                 engram_parcel *out, engram_error *err)
{
    *out = (engram_parcel){.fd = -1};
    if (!name || *name == '\0')
        return engram_fail(err, ENGRAM_ERR_INVALID, "the name of the file is empty");
    if (limit == 0) limit = DEFAULT_LIMIT;
    bool remote = engram_is_url(name);
    engram_status st =
        remote ? download(name, limit, observer, out, err) : open_local(name, limit, out, err);
    if (st == ENGRAM_OK) st = engram_origin_of(name, &out->origin, err);
    if (st != ENGRAM_OK) return st;
    engram_buffer_puts(&out->name, remote ? out->origin.data : name);
    return map(out, err);
}

void engram_parcel_close(engram_parcel *parcel)
{
    engram_file_unmap(&(engram_mapping){parcel->bytes, parcel->size});
    if (parcel->fd >= 0) close(parcel->fd);
    engram_buffer_free(&parcel->name);
    engram_buffer_free(&parcel->origin);
    *parcel = (engram_parcel){.fd = -1};
}
