/* A small change is appended and synced, and only then does the header count it. Anything else is
 * written beside the file and renamed over it. Neither disturbs a reader that has the file mapped.
 */
#include "vec/index/delta.h"
#include "vec/index/snapshot.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Changes are appended until the snapshot is less than so many times their size: opening a file has
 * to copy them, and they keep removed rows on the disk. */
enum { MAX_DELTAS = 4 };

enum { MAX_LINKS = 40 };

typedef struct {
    const char *name;
    char *path;
    int fd;         /* locked; -1 if there is no such file yet */
    bool is_own;    /* or is to be, since the handle has none */
    bool is_intact; /* it is the handle's own, as the handle left it */
    int reader;     /* of the file as saved, if it is to hold the handle's originals; or -1 */
} target;

/* Follows links even to a file that does not exist yet. */
static engram_status resolve(target *t, engram_error *err)
{
    engram_status st = engram_path_resolve(t->name, true, &t->path, err);
    for (int i = 0; st == ENGRAM_OK && i < MAX_LINKS; i++) {
        char link[PATH_MAX];
        ssize_t n = readlink(t->path, link, sizeof link);
        if (n < 0) break;
        int n_kept = link[0] == '/' ? 0 : (int)(strrchr(t->path, '/') + 1 - t->path);
        char *next = engram_format("%.*s%.*s", n_kept, t->path, (int)n, link);
        if (!next) return engram_fail_nomem(err);
        free(t->path);
        st = engram_path_resolve(next, true, &t->path, err);
        free(next);
    }
    return st;
}

/* A handle that holds one lock never waits for another. */
static engram_locking locking_of(const engram_home *home)
{
    return home->keeps_lock && home->lock < 0 ? ENGRAM_LOCK_OR_WAIT : ENGRAM_LOCK_OR_FAIL;
}

static engram_status examine(const engram_home *home, target *t, engram_error *err)
{
    t->is_own = !home->path || strcmp(home->path, t->path) == 0;
    engram_error error;
    engram_status st =
        engram_home_open(home, t->path, t->name, O_RDWR, locking_of(home), &t->fd, &error);
    if (st == ENGRAM_ERR_NOT_FOUND) return ENGRAM_OK;
    if (st != ENGRAM_OK) return engram_fail(err, st, "%s", error.message);

    engram_commit found = {0};
    st = engram_commit_read(t->fd, t->name, &found, &error);
    if (st == ENGRAM_ERR_CORRUPT) return ENGRAM_OK;
    if (st != ENGRAM_OK) return engram_fail(err, st, "%s; it was left as it is", error.message);
    if (!home->path || !t->is_own) return ENGRAM_OK;

    if (found.length != home->commit.length || found.checksum != home->commit.checksum)
        return engram_fail(err, ENGRAM_ERR_CONFLICT,
                           "%s: another writer has changed the index since it was opened", t->name);
    t->is_intact = lseek(t->fd, 0, SEEK_END) >= (off_t)found.length;
    return ENGRAM_OK;
}

static engram_status open_reader(const engram_vec *index, target *t, const char *path,
                                 engram_error *err)
{
    if (!t->is_own || index->originals.size == 0) return ENGRAM_OK;
    return engram_home_open(&index->home, path, t->name, O_RDONLY, ENGRAM_UNLOCKED, &t->reader,
                            err);
}

/* The handle's own file now ends with the originals of a table's rows from `first` on. */
static void note_saved(engram_vec *index, target *t, const engram_table *table, size_t first)
{
    index->is_rearranged = false;
    index->n_saved = index->contents.rows.tail.n_rows;
    engram_buffer_free(&index->removed);
    if (t->reader < 0) return;

    uint64_t *places = table->columns[ENGRAM_PLACES].data;
    engram_handle_write(index);
    for (size_t row = first; row < table->n_rows; row++)
        places[row] = index->home.commit.length - (table->n_rows - row) * index->originals.size;
    engram_originals old = index->originals;
    index->originals.file = t->reader;
    index->originals.spill = -1;
    t->reader = -1;
    engram_handle_unlock(index);
    engram_originals_free(&old);
}

static engram_status sync_file(int fd, const char *name, engram_error *err)
{
    return fsync(fd) == 0 ? ENGRAM_OK : engram_fail_errno(err, name);
}

static engram_status cut_file(int fd, const char *name, uint64_t length, engram_error *err)
{
    return ftruncate(fd, (off_t)length) == 0 ? ENGRAM_OK : engram_fail_errno(err, name);
}

static engram_status append(engram_vec *index, target *t, engram_error *err)
{
    engram_commit old = index->home.commit, new;
    engram_writer w = engram_record_start(t->fd, t->name, old, err);
    engram_status st = open_reader(index, t, t->path, err);
    if (st == ENGRAM_OK) st = engram_delta_write(index, &w, &new);
    if (st == ENGRAM_OK) st = cut_file(t->fd, t->name, new.length, err);
    if (st == ENGRAM_OK) st = sync_file(t->fd, t->name, err);
    if (st != ENGRAM_OK) {
        cut_file(t->fd, t->name, old.length, NULL);
        return st;
    }

    st = engram_commit_write(t->fd, t->name, new, err);
    if (st == ENGRAM_OK) st = sync_file(t->fd, t->name, err);
    if (st != ENGRAM_OK) {
        engram_commit_write(t->fd, t->name, old, NULL);
        return st;
    }
    index->home.commit = new;
    note_saved(index, t, &index->contents.rows.tail, index->n_saved);
    return ENGRAM_OK;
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
    engram_commit commit = {0};
    int fd = -1;
    engram_status st = partial
                           ? engram_home_open(home, partial, t->name, O_RDWR | O_CREAT | O_NOFOLLOW,
                                              locking_of(home), &fd, err)
                           : engram_fail_nomem(err);
    if (st == ENGRAM_OK) st = open_reader(index, t, partial, err);
    if (st == ENGRAM_OK) st = engram_handle_tidy(index, err);
    if (st == ENGRAM_OK) st = write_whole(index, t, fd, &commit, err);
    if (st == ENGRAM_OK) st = engram_file_publish(partial, t->path, err);
    bool replaced = st == ENGRAM_OK || (fd >= 0 && engram_path_names(t->path, fd));
    if (!replaced && fd >= 0) unlink(partial);
    if (replaced && st != ENGRAM_OK)
        engram_error_prefix(err, "the index was saved, but a power cut could undo that");
    free(partial);

    bool adopts = replaced && t->is_own;
    bool keeps_lock = adopts && home->keeps_lock;
    if (!keeps_lock && fd >= 0) close(fd);
    if (!adopts) return st;
    engram_home_free(home);
    *home = (engram_home){t->path, commit, commit.length, keeps_lock, keeps_lock ? fd : -1};
    t->path = NULL;
    note_saved(index, t, engram_contents_table(&index->contents), 0);
    return st;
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
    target t = {.name = path, .fd = -1, .reader = -1};
    engram_status st = resolve(&t, err);
    if (st == ENGRAM_OK) st = examine(&index->home, &t, err);

    uint64_t size = index->is_rearranged ? 0 : engram_delta_size(index);
    if (st == ENGRAM_OK && !(t.is_intact && can_append(index, size)))
        st = replace(index, &t, err);
    else if (st == ENGRAM_OK && size > 0)
        st = append(index, &t, err);
    if (t.reader >= 0) close(t.reader);
    if (t.fd >= 0) close(t.fd);
    free(t.path);
    pthread_mutex_unlock(&index->writer);
    return st;
}
