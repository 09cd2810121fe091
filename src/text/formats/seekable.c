#include "text/formats/seekable.h"

#include "base/file.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

enum { STEP = 1 << 15 };

static engram_status copy(const engram_reading *reading, const engram_buffer *head, int to,
                          const char *folder, engram_error *err)
{
    engram_status st = engram_fd_write(to, folder, head->data, head->size, err);
    for (uint64_t size = head->size; st == ENGRAM_OK;) {
        char block[STEP];
        ssize_t n = read(reading->source->fd, block, sizeof block);
        if (n == 0) return lseek(to, 0, SEEK_SET) == 0 ? ENGRAM_OK : engram_fail_errno(err, folder);
        if (n < 0 && errno != EINTR) return engram_fail_errno(err, "reading it");
        if (n < 0) n = 0;
        size += (uint64_t)n;
        st = engram_reading_check(reading, size, err);
        if (st == ENGRAM_OK) st = engram_fd_write(to, folder, block, (size_t)n, err);
    }
    return st;
}

engram_status engram_make_seekable(const engram_reading *reading, const engram_buffer *head,
                                   int *fd, engram_error *err)
{
    struct stat info;
    *fd = reading->source->fd;
    if (fstat(*fd, &info) == 0 && S_ISREG(info.st_mode) &&
        lseek(*fd, 0, SEEK_CUR) == (off_t)head->size && lseek(*fd, 0, SEEK_SET) == 0)
        return ENGRAM_OK;

    const char *folder = engram_spill_folder();
    *fd = -1;
    engram_status st = engram_file_nameless(folder, fd, err);
    if (st == ENGRAM_OK) st = copy(reading, head, *fd, folder, err);
    if (st != ENGRAM_OK && *fd >= 0) close(*fd);
    return st;
}
