/* Room to remove things on a full disk, where even that has first to be written to the log. */
#include "base/random.h"
#include "store/blobs.h"
#include "store/sqlite/internal.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { RESERVE = 1 << 20, KV_STEP = 16 << 20 };

typedef struct {
    char text[PATH_MAX];
} path;

static path reserve_of(const engram_store *store)
{
    path p;
    snprintf(p.text, sizeof p.text, "%s" ENGRAM_RESERVE_FILE, store->folder);
    return p;
}

/* It is noise, since a file system might not spend any room on zeros. */
void engram_sqlite_keep_reserve(const engram_store *store)
{
    path p = reserve_of(store);
    int fd = open(p.text, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (fd < 0) return;
    off_t size = lseek(fd, 0, SEEK_END);
    engram_buffer noise = {0};
    uint64_t *words = size < RESERVE ? engram_buffer_extend(&noise, RESERVE) : NULL, state = 0;
    for (size_t i = 0; words && i < RESERVE / sizeof *words; i++) words[i] = engram_random(&state);
    if (words && size >= 0)
        engram_fd_write(fd, p.text, (char *)words + size, (size_t)(RESERVE - size), NULL);
    engram_buffer_free(&noise);
    close(fd);
}

/* Only the files go, since their rows cannot. The next weeding sees to those. */
static bool give_up_kv(engram_store *store)
{
    uint64_t n_freed = 0;
    sql_rows rows = engram_sql_query(store, "SELECT key FROM kv ORDER BY worth", NULL);
    while (n_freed < KV_STEP && engram_sql_next(&rows)) {
        engram_digest key = sql_column_digest(&rows, 0);
        uint64_t size = engram_blob_size(store->folder, &key);
        if (engram_blob_remove(store->folder, &key, NULL) == ENGRAM_OK) n_freed += size;
    }
    engram_sql_end(&rows, ENGRAM_OK, NULL);
    return n_freed > 0;
}

/* KV has no claim to the disk's last GiB. With more than that free, the trouble lies elsewhere. */
bool engram_sqlite_make_room(engram_store *store)
{
    uint64_t room = 0;
    if (unlink(reserve_of(store).text) == 0) return true;
    return engram_blob_free_space(store->folder, &room, NULL) == ENGRAM_OK &&
           room < ENGRAM_DISK_RESERVE && give_up_kv(store);
}
