/* A small change is appended and synced, and only then does the header count it. Anything else is
 * written beside the file and renamed over it. Neither disturbs a reader that has the file mapped.
 */
#include "vec/index/delta.h"
#include "vec/index/snapshot.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Changes are appended until the snapshot is less than so many times their size: opening a file has
 * to copy them, and they keep removed rows on the disk. */
enum { MAX_DELTAS = 4 };

typedef struct {
    const char *name;
    char *path;
    int fd;         /* locked; -1 if there is no such file yet */
    bool is_intact; /* it is the handle's own, as the handle left it */
} target;

static engram_status examine(const engram_home *home, target *t, engram_error *err)
{
    engram_error error;
    engram_status st =
        engram_home_open(home, t->path, t->name, O_RDWR, ENGRAM_LOCK_OR_FAIL, &t->fd, &error);
    if (st == ENGRAM_ERR_NOT_FOUND) return ENGRAM_OK;
    if (st != ENGRAM_OK) return engram_fail(err, st, "%s", error.message);

    engram_commit found = {0};
    bool is_own = home->path && strcmp(home->path, t->path) == 0;
    st = engram_commit_read(t->fd, t->name, &found, &error);
    if (st == ENGRAM_ERR_CORRUPT) return ENGRAM_OK;
    if (st != ENGRAM_OK) return engram_fail(err, st, "%s; it was left as it is", error.message);

    t->is_intact =
        is_own && found.length == home->commit.length && found.checksum == home->commit.checksum;
    if (!is_own || t->is_intact) return ENGRAM_OK;
    return engram_fail(err, ENGRAM_ERR_IO,
                       "%s: another writer has changed the index since it was opened", t->name);
}

static engram_status sync_file(int fd, const char *name, engram_error *err)
{
    return fsync(fd) == 0 ? ENGRAM_OK : engram_fail_errno(err, name);
}

static engram_status cut_file(int fd, const char *name, uint64_t length, engram_error *err)
{
    return ftruncate(fd, (off_t)length) == 0 ? ENGRAM_OK : engram_fail_errno(err, name);
}

static engram_status append(engram_vec *index, const target *t, engram_error *err)
{
    engram_commit old = index->home.commit, new;
    engram_writer w = engram_record_start(t->fd, t->name, old, err);
    engram_status st = engram_delta_write(index, &w, &new);
    if (st == ENGRAM_OK) st = cut_file(t->fd, t->name, new.length, err);
    if (st == ENGRAM_OK) st = sync_file(t->fd, t->name, err);
    if (st != ENGRAM_OK) {
        cut_file(t->fd, t->name, old.length, NULL);
        return st;
    }

    st = engram_commit_write(t->fd, t->name, new, err);
    if (st == ENGRAM_OK) st = sync_file(t->fd, t->name, err);
    if (st == ENGRAM_OK)
        index->home.commit = new;
    else
        engram_commit_write(t->fd, t->name, old, NULL);
    return st;
}

static engram_status write_whole(const engram_vec *index, const target *t, int fd,
                                 engram_commit *commit, engram_error *err)
{
    struct stat old;
    if (t->fd >= 0 && fstat(t->fd, &old) == 0) fchmod(fd, old.st_mode & 0777);
    engram_status st = cut_file(fd, t->name, 0, err);
    engram_writer w = engram_record_start(fd, t->name, (engram_commit){ENGRAM_HEADER_SIZE}, err);
    if (st == ENGRAM_OK) st = engram_snapshot_write(index, &w, commit);
    return st == ENGRAM_OK ? engram_commit_write(fd, t->name, *commit, err) : st;
}

/* The temporary file's name is fixed, so that one left by a crash is used up by the next save. */
static engram_status replace(engram_vec *index, target *t, engram_error *err)
{
    engram_home *home = &index->home;
    char *partial = engram_format("%s.engram-partial", t->path);
    engram_commit commit;
    int fd = -1;
    engram_status st = partial
                           ? engram_home_open(home, partial, t->name, O_RDWR | O_CREAT | O_NOFOLLOW,
                                              ENGRAM_LOCK_OR_FAIL, &fd, err)
                           : engram_fail_nomem(err);
    if (st == ENGRAM_OK) st = engram_handle_tidy(index, err);
    if (st == ENGRAM_OK) st = write_whole(index, t, fd, &commit, err);
    if (st == ENGRAM_OK) st = engram_file_publish(partial, t->path, err);
    if (st != ENGRAM_OK && fd >= 0) unlink(partial);
    free(partial);

    bool keeps_lock = st == ENGRAM_OK && home->keeps_lock;
    if (!keeps_lock && fd >= 0) close(fd);
    if (st != ENGRAM_OK) return st;
    engram_home_free(home);
    *home = (engram_home){t->path, commit, commit.length, keeps_lock, keeps_lock ? fd : -1};
    t->path = NULL;
    return ENGRAM_OK;
}

static bool can_append(const engram_vec *index, uint64_t size)
{
    const engram_home *home = &index->home;
    if (index->is_rearranged) return false;
    return size == 0 ||
           (engram_early_is_over(&index->early) &&
            !engram_contents_are_stale(&index->contents, &index->settings) &&
            (home->commit.length + size - home->snapshot_end) * MAX_DELTAS <= home->snapshot_end);
}

engram_status engram_vec_save(engram_vec *index, const char *path, engram_error *err)
{
    if (!*path) return engram_fail(err, ENGRAM_ERR_INVALID, "the name of the index is empty");
    pthread_mutex_lock(&index->writer);
    target t = {.name = path, .fd = -1};
    engram_status st = engram_path_resolve(path, true, &t.path, err);
    if (st == ENGRAM_OK) st = examine(&index->home, &t, err);

    uint64_t size = index->is_rearranged ? 0 : engram_delta_size(index);
    if (st == ENGRAM_OK && !(t.is_intact && can_append(index, size)))
        st = replace(index, &t, err);
    else if (st == ENGRAM_OK && size > 0)
        st = append(index, &t, err);
    if (st == ENGRAM_OK) {
        index->is_rearranged = false;
        index->n_saved = index->contents.rows.tail.n_rows;
        engram_buffer_free(&index->removed);
    }
    if (t.fd >= 0) close(t.fd);
    free(t.path);
    pthread_mutex_unlock(&index->writer);
    return st;
}
