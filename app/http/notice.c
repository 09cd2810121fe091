#include "http/notice.h"

#include "base/file.h"
#include "base/json.h"
#include "service/service.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SUFFIX ".json"

/* The older kind of lock is lost if the process closes any other descriptor of its file. */
#ifdef F_OFD_SETLK
#define SET_LOCK F_OFD_SETLK
#else
#define SET_LOCK F_SETLK
#endif

enum { MAX_NOTICE = 1 << 20 };

/* A relative path means different files to processes in different folders. */
static json_t *pin_down(json_t *value)
{
    if (!json_is_string(value)) return json_incref(value);
    char *real = realpath(json_string_value(value), NULL);
    json_t *pinned = engram_json_path(real ? real : json_string_value(value));
    free(real);
    return pinned;
}

static json_t *options_of(const engram_call *call)
{
    json_t *options = json_object(), *value = NULL;
    const char *name = NULL;
    json_object_foreach((json_t *)call->args, name, value)
    {
        if (!json_is_array(value) && strcmp(name, "store") != 0) /* which may hold a password */
            options = engram_json_merge(options, json_pack("{so}", name, pin_down(value)));
    }
    return options;
}

static engram_status write_notice(int fd, const char *path, json_t *notice, engram_error *err)
{
    engram_buffer text = {0};
    engram_put_json(&text, notice);
    json_decref(notice);
    engram_status st = engram_buffer_status(&text, err);
    if (st == ENGRAM_OK && ftruncate(fd, 0) != 0) st = engram_fail_errno(err, path);
    if (st == ENGRAM_OK) st = engram_fd_write(fd, path, text.data, text.size, err);
    engram_buffer_free(&text);
    return st;
}

/* The first byte's lock is the right to write the file; the second's says that it is written. */
static struct flock lock_of(off_t byte)
{
    return (struct flock){.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
}

engram_status engram_notice_post(const engram_call *call, const char *url, const char *token,
                                 int *fd, engram_error *err)
{
    struct flock writing = lock_of(0), written = lock_of(1);
    char *path = NULL;
    engram_status st = engram_service_path(call->memory, SUFFIX, &path, err);
    *fd = st == ENGRAM_OK ? open(path, O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR) : -1;
    if (st == ENGRAM_OK && *fd < 0) st = engram_fail_errno(err, path);
    if (st == ENGRAM_OK && fcntl(*fd, SET_LOCK, &writing) != 0) {
        st = engram_fail(err, ENGRAM_ERR_CONFLICT, "another server has this store");
        close(*fd);
        *fd = -1;
    }
    if (st == ENGRAM_OK)
        st = write_notice(*fd, path,
                          json_pack("{ss ss* ss so}", "url", url, "token", token, "version",
                                    engram_version(), "options", options_of(call)),
                          err);
    if (st == ENGRAM_OK && fcntl(*fd, SET_LOCK, &written) != 0) st = engram_fail_errno(err, path);
    free(path);
    return st;
}

void engram_notice_take_down(int fd)
{
    if (fd < 0) return;
    (void)!ftruncate(fd, 0); /* it holds the token */
    close(fd);
}

json_t *engram_notice_read(const engram *memory)
{
    struct flock written = lock_of(1);
    engram_buffer text = {0};
    char *path = NULL;
    engram_service_path(memory, SUFFIX, &path, NULL);
    int fd = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    bool is_up = fd >= 0 && fcntl(fd, F_GETLK, &written) == 0 && written.l_type != F_UNLCK &&
                 engram_fd_read(fd, path, MAX_NOTICE, &text, NULL) == ENGRAM_OK;
    json_t *notice = is_up ? engram_json_load(engram_buffer_text(&text), text.size, 0, NULL) : NULL;
    if (fd >= 0) close(fd);
    engram_buffer_free(&text);
    free(path);
    if (strcmp(engram_json_text(notice, "version"), engram_version()) == 0) return notice;
    json_decref(notice);
    return NULL;
}

bool engram_notice_has_option(const json_t *notice, const char *name, json_t *value)
{
    json_t *pinned = pin_down(value);
    bool same = json_equal(pinned, json_object_get(json_object_get(notice, "options"), name));
    json_decref(pinned);
    return same;
}
