#include "memory/spool.h"

#include "base/file.h"
#include "base/reader.h"

#include <sys/stat.h>
#include <unistd.h>

enum { BATCH_BYTES = 4 << 20 };

typedef struct {
    engram_ingest *ingest;
    engram_buffer rows;  /* the latest batch */
    int fd;              /* of the earlier ones, or -1 */
    engram_buffer sizes; /* of those, as size_t */
} spool;

static void put_string(engram_buffer *rows, const char *text, size_t n)
{
    engram_buffer_put_u64(rows, n);
    engram_buffer_put(rows, text, n + 1);
}

static const char *take_string(engram_reader *r, size_t *n)
{
    *n = (size_t)engram_read_u64(r);
    return (const char *)engram_take(r, *n + 1, 1);
}

static engram_status spill(spool *s, engram_error *err)
{
    const char *folder = engram_spill_folder();
    engram_status st = s->fd < 0 ? engram_file_nameless(folder, &s->fd, err) : ENGRAM_OK;
    if (st == ENGRAM_OK) st = engram_fd_write(s->fd, folder, s->rows.data, s->rows.size, err);
    if (st != ENGRAM_OK) {
        engram_error_prefix(err, "the temporary file for a stream (set TMPDIR to move it)");
        return st;
    }
    engram_buffer_put(&s->sizes, &s->rows.size, sizeof s->rows.size);
    engram_buffer_truncate(&s->rows, 0);
    return engram_buffer_status(&s->sizes, err);
}

static engram_status hold(const engram_source_document *document, void *user, engram_error *err)
{
    spool *s = user;
    if (!document->id)
        return engram_ingest_document(document, s->ingest, err); /* it is the whole */
    engram_buffer_put_u64(&s->rows, document->line);
    put_string(&s->rows, document->id, strlen(document->id));
    put_string(&s->rows, document->title, strlen(document->title));
    put_string(&s->rows, document->metadata, strlen(document->metadata));
    put_string(&s->rows, document->text, document->size);
    engram_status st = engram_buffer_status(&s->rows, err);
    if (st == ENGRAM_OK && s->rows.size >= BATCH_BYTES) st = spill(s, err);
    return st == ENGRAM_OK ? engram_poll(&s->ingest->memory->observer, err) : st;
}

static engram_status store_batch(const spool *s, engram_error *err)
{
    engram_status st = ENGRAM_OK;
    for (engram_reader r = {s->rows.data, s->rows.size}; st == ENGRAM_OK && r.left > 0;) {
        engram_source_document row = {.line = engram_read_u64(&r)};
        const char **strings[] = {&row.id, &row.title, &row.metadata, &row.text};
        for (size_t i = 0; i < ENGRAM_COUNT(strings); i++) *strings[i] = take_string(&r, &row.size);
        if (r.failed) return engram_fail(err, ENGRAM_ERR_IO, "a temporary file is damaged");
        st = engram_ingest_document(&row, s->ingest, err);
    }
    return st;
}

static engram_status store_spilt(spool *s, engram_error *err)
{
    engram_status st = spill(s, err);
    const size_t *sizes = s->sizes.data;
    uint64_t at = 0;
    for (size_t i = 0; st == ENGRAM_OK && i < s->sizes.size / sizeof *sizes; at += sizes[i++]) {
        engram_buffer_truncate(&s->rows, 0);
        void *rows = engram_buffer_extend(&s->rows, sizes[i]);
        st = rows ? engram_fd_read_at(s->fd, engram_spill_folder(), rows, sizes[i], at, err)
                  : engram_fail_nomem(err);
        if (st == ENGRAM_OK) st = store_batch(s, err);
    }
    return st;
}

engram_status engram_ingest_stream(engram_ingest *ingest, const engram_source *source,
                                   engram_error *err)
{
    struct stat info;
    if (fstat(source->fd, &info) == 0 && S_ISREG(info.st_mode))
        return engram_source_read(source, engram_ingest_document, ingest, err);

    spool s = {ingest, .fd = -1};
    engram_status st = engram_source_read(source, hold, &s, err);
    if (st == ENGRAM_OK) st = s.fd < 0 ? store_batch(&s, err) : store_spilt(&s, err);
    if (s.fd >= 0) close(s.fd);
    engram_buffer_free(&s.rows);
    engram_buffer_free(&s.sizes);
    return st;
}
