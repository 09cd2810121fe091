#include "ops/lines.h"

#include "text/decode.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum { BLOCK = 1 << 16, MAX_PENDING = 32 << 20 };

static engram_status read_block(engram_lines *lines, engram_error *err)
{
    size_t before = lines->bytes.size;
    if (before > MAX_PENDING)
        return engram_fail(err, ENGRAM_ERR_LIMIT, "it does not end within %d bytes", MAX_PENDING);
    char *room = engram_buffer_extend(&lines->bytes, BLOCK);
    if (!room) return engram_fail_nomem(err);
    ssize_t n = read(lines->fd, room, BLOCK);
    engram_buffer_truncate(&lines->bytes, before + (n > 0 ? (size_t)n : 0));
    lines->drained = n == 0;
    return n >= 0 || errno == EINTR ? ENGRAM_OK : engram_fail_errno(err, "standard input");
}

/* How many of the bytes are whole lines. UTF-16 cannot be cut at a byte, so it is awaited whole. */
static size_t n_ready(const engram_lines *lines)
{
    const char *bytes = engram_buffer_text(&lines->bytes);
    size_t n = lines->bytes.size;
    if (lines->drained) return n;
    if (strlen(bytes) < n || (unsigned char)*bytes >= 0xFE) return 0;
    while (n > 0 && bytes[n - 1] != '\n') n--;
    return n;
}

static engram_status refill(engram_lines *lines, engram_error *err)
{
    engram_status st = ENGRAM_OK;
    while (st == ENGRAM_OK && !lines->drained && n_ready(lines) == 0) st = read_block(lines, err);
    size_t n = n_ready(lines);
    engram_buffer_truncate(&lines->text, lines->next = 0);
    if (st != ENGRAM_OK || n == 0) return st;

    char *bytes = lines->bytes.data;
    st = engram_text_decode(bytes, n, &lines->text, err);
    memmove(bytes, bytes + n, lines->bytes.size - n);
    engram_buffer_truncate(&lines->bytes, lines->bytes.size - n);
    if (st == ENGRAM_ERR_UNSUPPORTED) engram_error_prefix(err, "standard input is not text");
    return st;
}

engram_status engram_lines_next(engram_lines *lines, engram_buffer *line, bool *ended,
                                engram_error *err)
{
    lines->number++;
    engram_buffer_truncate(line, 0);
    engram_status st = lines->next >= lines->text.size ? refill(lines, err) : ENGRAM_OK;
    *ended = lines->text.size == 0;
    if (st != ENGRAM_OK || *ended) return st;

    const char *start = engram_buffer_text(&lines->text) + lines->next;
    size_t n = strcspn(start, "\n");
    engram_buffer_put(line, start, n);
    lines->next += n + 1;
    return engram_buffer_status(line, err);
}

void engram_lines_free(engram_lines *lines)
{
    engram_buffer_free(&lines->bytes);
    engram_buffer_free(&lines->text);
}
