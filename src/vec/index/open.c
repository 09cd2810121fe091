#include "vec/index/delta.h"
#include "vec/index/snapshot.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

static engram_status verify(engram_mapping file, engram_commit commit, const char *path,
                            engram_error *err)
{
    if (file.size < commit.length)
        return engram_fail(err, ENGRAM_ERR_CORRUPT,
                           "%s: the index is cut short, at %zu of %" PRIu64 " bytes", path,
                           file.size, commit.length);
    file.size = commit.length;
    uint64_t at = ENGRAM_HEADER_SIZE, checksum = 0;
    engram_record record;
    bool framed = at < file.size;
    while (framed && at < file.size) {
        framed = engram_record_next(file, &at, &record);
        if (framed) checksum = engram_record_checksum(&record, checksum);
    }
    if (framed && checksum == commit.checksum) return ENGRAM_OK;
    return engram_fail_damaged(err, path, "it fails its checksum");
}

/* Whatever follows the committed length is from a save that did not finish. */
static engram_status load(engram_vec *index, const char *path, uint32_t max_dim, engram_error *err)
{
    engram_mapping file = {index->contents.mapping.bytes, index->home.commit.length};
    engram_error error;
    engram_record record;
    uint64_t at = ENGRAM_HEADER_SIZE;
    engram_record_next(file, &at, &record);
    engram_status st = engram_snapshot_read(index, &record, max_dim, &error);
    index->home.snapshot_end = at;
    while (st == ENGRAM_OK && engram_record_next(file, &at, &record))
        st = engram_delta_read(index, &record, &error);
    index->n_saved = index->contents.rows.tail.n_rows;

    if (st == ENGRAM_ERR_INVALID) return engram_fail_damaged(err, path, error.message);
    return st == ENGRAM_OK ? st : engram_fail(err, st, "%s: %s", path, error.message);
}

static engram_status open_file(engram_vec *index, const char *path, const engram_vec_options *o,
                               engram_error *err)
{
    engram_home *home = &index->home;
    engram_status st = ENGRAM_OK;
    int lock = -1, fd = -1;
    if (o->lock) st = engram_home_open(home, path, path, O_RDONLY, ENGRAM_LOCK_OR_WAIT, &lock, err);
    home->lock = lock;

    /* The header first: a file is never shorter than any header that it has had. */
    if (st == ENGRAM_OK)
        st = engram_home_open(home, path, path, O_RDONLY, ENGRAM_UNLOCKED, &fd, err);
    if (st == ENGRAM_OK) st = engram_commit_read(fd, path, &home->commit, err);
    if (st == ENGRAM_OK) st = engram_fd_map(fd, path, &index->contents.mapping, err);
    if (st == ENGRAM_OK)
        engram_prefer_huge_pages(index->contents.mapping.bytes, index->contents.mapping.size);
    if (st == ENGRAM_OK) st = verify(index->contents.mapping, home->commit, path, err);
    if (st == ENGRAM_OK) st = load(index, path, o->max_dim, err);
    if (st == ENGRAM_OK) st = engram_path_resolve(path, true, &home->path, err);
    if (index->originals.size > 0)
        index->originals.file = fd;
    else if (fd >= 0)
        close(fd);
    return st;
}

engram_status engram_vec_open(const char *path, const engram_vec_options *options, engram_vec **out,
                              engram_error *err)
{
    engram_vec *index = NULL;
    engram_vec_options o;
    engram_status st = engram_handle_new(options, &o, &index, err);
    if (st == ENGRAM_OK) st = open_file(index, path, &o, err);
    if (st != ENGRAM_OK) engram_vec_close(index);
    *out = st == ENGRAM_OK ? index : NULL;
    return st;
}
