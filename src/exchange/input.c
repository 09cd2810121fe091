#include "exchange/input.h"

#include "base/file.h"
#include "base/number.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    COPY_STEP = 1 << 20,
    MAX_TRANSFER = 1 << 30 /* macOS refuses more than INT_MAX */
};

static engram_status unreadable(engram_error *err)
{
    return engram_fail_errno(err, "cannot be read");
}

engram_status engram_input_head(const engram_input *input, size_t n, engram_buffer *head,
                                engram_error *err)
{
    size_t done = head->size, end = done + n;
    if (!engram_buffer_extend(head, n)) return engram_fail_nomem(err);
    for (ssize_t got = -1; done < end && got != 0;) {
        got = read(input->fd, (char *)head->data + done, end - done);
        if (got < 0 && errno != EINTR) return unreadable(err);
        if (got > 0) done += (size_t)got;
    }
    engram_buffer_truncate(head, done);
    return ENGRAM_OK;
}

static engram_status spool(engram_input *input, const engram_buffer *head, engram_error *err)
{
    const char *folder = engram_spill_folder();
    engram_input copy = {.fd = -1};
    engram_buffer rest = {0};
    engram_status st = engram_file_nameless(folder, &copy.fd, err);
    for (const engram_buffer *part = head; st == ENGRAM_OK && part->size > 0; part = &rest) {
        st = engram_fd_write(copy.fd, folder, part->data, part->size, err);
        copy.size += part->size;
        engram_buffer_truncate(&rest, 0);
        if (st == ENGRAM_OK) st = engram_input_head(input, COPY_STEP, &rest, err);
    }
    if (st != ENGRAM_OK) engram_error_prefix(err, "copying it to a temporary file");
    engram_buffer_free(&rest);
    close(input->fd);
    *input = copy;
    return st;
}

engram_status engram_input_settle(engram_input *input, const engram_buffer *head, engram_error *err)
{
    struct stat info;
    if (fstat(input->fd, &info) != 0) return unreadable(err);
    /* Standard input may be a file of which someone else has read a part. */
    if (!S_ISREG(info.st_mode) || lseek(input->fd, 0, SEEK_CUR) != (off_t)head->size)
        return spool(input, head, err);
    input->size = (uint64_t)info.st_size;
    return ENGRAM_OK;
}

engram_status engram_input_read(const engram_input *input, uint64_t offset, void *out, size_t n,
                                engram_error *err)
{
    for (size_t done = 0; done < n;) {
        ssize_t got = pread(input->fd, (char *)out + done, engram_min(n - done, MAX_TRANSFER),
                            (off_t)(offset + done));
        if (got == 0) return engram_fail(err, ENGRAM_ERR_IO, "cut short while it was being read");
        if (got < 0 && errno != EINTR) return unreadable(err);
        if (got > 0) done += (size_t)got;
    }
    return ENGRAM_OK;
}
