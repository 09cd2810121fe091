#include "net/events.h"

#include <string.h>

static engram_status dispatch(engram_sse *sse, engram_error *err)
{
    engram_status st =
        sse->name.failed ? engram_fail_nomem(err) : engram_buffer_status(&sse->data, err);
    if (st == ENGRAM_OK && sse->has_data)
        st = sse->visit(engram_buffer_text(&sse->name), &sse->data, sse->user, err);
    engram_buffer_truncate(&sse->name, 0);
    engram_buffer_truncate(&sse->data, 0);
    sse->has_data = false;
    return st;
}

static engram_status end_line(engram_sse *sse, engram_error *err)
{
    if (sse->line.failed) return engram_fail_nomem(err);
    if (sse->line.size == 0) return dispatch(sse, err);
    const char *line = sse->line.data;
    size_t n_field = strcspn(line, ":"), at = n_field + (line[n_field] == ':');
    at += line[at] == ' ';
    if (n_field == strlen("data") && memcmp(line, "data", n_field) == 0) {
        if (sse->has_data) engram_buffer_puts(&sse->data, "\n");
        engram_buffer_put(&sse->data, line + at, sse->line.size - at);
        sse->has_data = true;
    } else if (n_field == strlen("event") && memcmp(line, "event", n_field) == 0) {
        engram_buffer_truncate(&sse->name, 0);
        engram_buffer_puts(&sse->name, line + at);
    }
    engram_buffer_truncate(&sse->line, 0);
    return ENGRAM_OK;
}

engram_status engram_sse_feed(engram_sse *sse, const char *bytes, size_t n, engram_error *err)
{
    engram_status st = ENGRAM_OK;
    for (const char *c = bytes; st == ENGRAM_OK && c < bytes + n; c++) {
        if (*c != '\r' && *c != '\n')
            engram_buffer_put(&sse->line, c, 1);
        else if (*c == '\r' || !sse->after_return)
            st = end_line(sse, err);
        sse->after_return = *c == '\r';
        if (sse->line.size + sse->data.size > sse->limit)
            return engram_fail(err, ENGRAM_ERR_LIMIT, "an event is over %zu bytes", sse->limit);
    }
    return st;
}

engram_status engram_sse_drain(engram_sse *sse, engram_relay *relay, engram_error *err)
{
    char block[4096];
    engram_status st = ENGRAM_OK;
    for (size_t n = 1; st == ENGRAM_OK && n > 0;) {
        st = engram_relay_read(relay, block, sizeof block, &n, err);
        if (st == ENGRAM_OK) st = engram_sse_feed(sse, block, n, err);
    }
    return st;
}

void engram_sse_free(engram_sse *sse)
{
    engram_buffer_free(&sse->line);
    engram_buffer_free(&sse->name);
    engram_buffer_free(&sse->data);
}

bool engram_relay_is_sse(const engram_relay *relay)
{
    return strcasestr(engram_relay_headers(relay), ENGRAM_EVENT_STREAM) != NULL;
}
