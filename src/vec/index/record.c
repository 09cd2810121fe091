#include "vec/index/record.h"

#include "base/number.h"
#include "vec/index/checksum.h"

enum {
    HEAD_SIZE = 2 * sizeof(uint64_t),
    SEGMENT = 1 << 20, /* each one's checksum seeds the next */
    ALIGNMENT = 64
};

engram_writer engram_record_start(int fd, const char *name, engram_commit after, engram_error *err)
{
    return (engram_writer){fd,        name, after.length, after.length + HEAD_SIZE, after.checksum,
                           .err = err};
}

/* Until the last, writes end on a huge page. Linux can then cache the file, and map it, in those,
 * which speeds up searches by sparing the TLB. */
static void flush(engram_writer *w, bool is_last)
{
    size_t n = w->pending.size, n_kept = is_last ? 0 : (w->flushed + n) % ENGRAM_HUGE_PAGE;
    if (w->st == ENGRAM_OK) w->st = engram_buffer_status(&w->pending, w->err);
    if (w->st != ENGRAM_OK || n <= n_kept) return;
    n -= n_kept;
    w->st = engram_fd_write_at(w->fd, w->name, w->pending.data, n, w->flushed, w->err);
    w->flushed += n;
    memmove(w->pending.data, (char *)w->pending.data + n, n_kept);
    engram_buffer_truncate(&w->pending, n_kept);
}

static void end_segment(engram_writer *w)
{
    engram_buffer *segment = &w->segment;
    if (segment->size > 0) w->checksum = engram_checksum(segment->data, segment->size, w->checksum);
    w->pending.failed |= segment->failed;
    engram_buffer_put(&w->pending, segment->data, segment->size);
    engram_buffer_truncate(segment, 0);
    flush(w, false);
}

static uint64_t position(const engram_writer *w)
{
    return w->flushed + w->pending.size + w->segment.size;
}

void engram_record_put(engram_writer *w, const void *bytes, size_t n)
{
    for (size_t done = 0, step; done < n && w->st == ENGRAM_OK; done += step) {
        step = engram_min(n - done, SEGMENT - w->segment.size);
        engram_buffer_put(&w->segment, (const char *)bytes + done, step);
        if (w->segment.size == SEGMENT || w->segment.failed) end_segment(w);
    }
}

void engram_record_put_u64(engram_writer *w, uint64_t value)
{
    engram_record_put(w, &value, sizeof value);
}

static void put_zeros(engram_writer *w, size_t n)
{
    for (; n > 0; n--) engram_record_put(w, "", 1);
}

void engram_record_put_array(engram_writer *w, const void *bytes, size_t n)
{
    put_zeros(w, -position(w) % ALIGNMENT);
    engram_record_put(w, bytes, n);
}

static void put_table(engram_writer *w, const engram_table *table)
{
    engram_record_put_u64(w, table->n_rows);
    for (engram_column i = 0; i < ENGRAM_PLACES; i++) {
        size_t slack = engram_column_size(table->shape, i, 0);
        engram_record_put_array(w, table->columns[i].data,
                                engram_column_size(table->shape, i, table->n_rows) - slack);
        put_zeros(w, slack);
    }
}

static void put_originals(engram_writer *w, const engram_table *table,
                          const engram_originals *originals)
{
    const uint64_t *places = table->columns[ENGRAM_PLACES].data;
    for (size_t row = 0; originals->size > 0 && row < table->n_rows && w->st == ENGRAM_OK; row++) {
        void *room = engram_buffer_extend(&w->pending, originals->size);
        if (room)
            w->st = engram_original_read(originals, places[row], engram_table_id(table, row), room,
                                         w->err);
        flush(w, false);
    }
}

engram_status engram_record_finish(engram_writer *w, const engram_table *table,
                                   const engram_originals *originals, engram_commit *out)
{
    put_table(w, table);
    end_segment(w);
    uint64_t head[] = {position(w) - w->start - HEAD_SIZE, table->n_rows * originals->size};
    put_originals(w, table, originals);
    flush(w, true);
    engram_buffer_free(&w->segment);
    engram_buffer_free(&w->pending);
    *out = (engram_commit){w->flushed, engram_checksum(head, sizeof head, w->checksum)};
    if (w->st != ENGRAM_OK) return w->st;
    return engram_fd_write_at(w->fd, w->name, head, sizeof head, w->start, w->err);
}

bool engram_record_next(engram_mapping file, uint64_t *at, engram_record *out)
{
    engram_reader r = {file.bytes + *at, file.size - *at};
    uint64_t body_size = engram_read_u64(&r);
    out->originals_size = engram_read_u64(&r);
    out->body = (engram_reader){engram_take(&r, 1, body_size), body_size};
    out->originals = file.size - r.left;
    engram_take(&r, 1, out->originals_size);
    *at = file.size - r.left;
    return !r.failed;
}

uint64_t engram_record_checksum(const engram_record *record, uint64_t checksum)
{
    const engram_reader *body = &record->body;
    for (size_t at = 0; at < body->left; at += SEGMENT)
        checksum = engram_checksum(body->next + at, engram_min(body->left - at, SEGMENT), checksum);
    return engram_checksum(body->next - HEAD_SIZE, HEAD_SIZE, checksum);
}

/* A mapping starts on a page, so an address is aligned as its offset in the file is. */
const void *engram_record_take_array(engram_record *record, uint64_t count, uint64_t size)
{
    engram_take(&record->body, 1, -(uintptr_t)record->body.next % ALIGNMENT);
    return engram_take(&record->body, count, size);
}

bool engram_record_take_table(engram_record *record, size_t original_size, engram_table *table)
{
    engram_reader *r = &record->body;
    uint64_t n = engram_read_u64(r);
    if (n > ENGRAM_MAX_ROWS || n * original_size != record->originals_size) r->failed = true;
    for (engram_column i = 0; i < ENGRAM_PLACES && !r->failed; i++)
        table->columns[i].data =
            (void *)engram_record_take_array(record, 1, engram_column_size(table->shape, i, n));
    if (!engram_reader_done(r)) r->failed = true;
    if (r->failed) return true;

    engram_pages *places = &table->columns[ENGRAM_PLACES];
    if (!engram_pages_reserve(places, engram_column_size(table->shape, ENGRAM_PLACES, n)))
        return false;
    for (size_t row = 0; table->shape.has_places && row < n; row++)
        ((uint64_t *)places->data)[row] = record->originals + row * original_size;
    table->n_rows = n;
    return true;
}
