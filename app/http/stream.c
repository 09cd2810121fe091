#include "http/stream.h"

#include "base/number.h"
#include "base/worker.h"
#include "net/events.h"

#include <stdlib.h>
#include <string.h>

enum { BLOCK = 16 << 10, HEARTBEAT_MS = 15000 };

typedef struct engram_stream {
    void (*work)(engram_exchange *x);
    pthread_t thread;

    engram_monitor monitor; /* guards the rest */
    engram_buffer frames;
    size_t n_taken;
    bool has_begun, is_over;
} stream;

void engram_stream_send(engram_exchange *x, const char *name, const engram_buffer *data)
{
    stream *s = x->stream;
    engram_monitor_enter(&s->monitor);
    if (name) engram_buffer_printf(&s->frames, "event: %s\n", name);
    engram_buffer_puts(&s->frames, "data: ");
    engram_buffer_put(&s->frames, data->data, data->size);
    engram_buffer_puts(&s->frames, "\n\n");
    s->frames.failed |= data->failed;
    s->has_begun = true;
    engram_monitor_announce(&s->monitor);
    engram_monitor_leave(&s->monitor);
}

void engram_stream_send_json(engram_exchange *x, const char *name, json_t *value)
{
    engram_buffer data = {0};
    engram_put_json(&data, value);
    engram_stream_send(x, name, &data);
    engram_buffer_free(&data);
    json_decref(value);
}

bool engram_stream_has_begun(const engram_exchange *x)
{
    return x->stream && x->stream->has_begun; /* which only the work's own thread changes */
}

static void *run(void *user)
{
    engram_exchange *x = user;
    stream *s = x->stream;
    s->work(x);
    engram_monitor_enter(&s->monitor);
    s->is_over = true;
    engram_monitor_announce(&s->monitor);
    engram_monitor_leave(&s->monitor);
    return NULL;
}

/* A comment now and then keeps proxies from taking a long silence for the end. */
static ssize_t pull(void *user, uint64_t position, char *out, size_t capacity)
{
    (void)position;
    stream *s = user;
    engram_monitor_enter(&s->monitor);
    if (s->n_taken == s->frames.size) {
        engram_buffer_truncate(&s->frames, s->n_taken = 0);
        if (!s->is_over) engram_monitor_wait(&s->monitor, HEARTBEAT_MS);
        if (!s->is_over && s->frames.size == 0) engram_buffer_puts(&s->frames, ":\n\n");
    }
    size_t n = engram_min(capacity, s->frames.size - s->n_taken);
    memcpy(out, engram_buffer_text(&s->frames) + s->n_taken, n);
    s->n_taken += n;
    bool failed = s->frames.failed;
    engram_monitor_leave(&s->monitor);
    if (failed) return MHD_CONTENT_READER_END_WITH_ERROR;
    return n > 0 ? (ssize_t)n : MHD_CONTENT_READER_END_OF_STREAM;
}

bool engram_stream_reply(engram_exchange *x, void (*work)(engram_exchange *x))
{
    engram_error cause;
    stream *s = x->stream = calloc(1, sizeof *s);
    if (!s) return false;
    s->work = work;
    engram_monitor_init(&s->monitor);
    if (engram_worker_start(&s->thread, run, x, &cause) != ENGRAM_OK) {
        s->work = NULL;
        engram_reply_failure(x, &cause);
        return engram_send_reply(x);
    }
    engram_monitor_enter(&s->monitor);
    while (!s->has_begun && !s->is_over) engram_monitor_wait(&s->monitor, HEARTBEAT_MS);
    bool has_begun = s->has_begun;
    engram_monitor_leave(&s->monitor);
    if (!has_begun) return engram_send_reply(x);

    struct MHD_Response *response =
        MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, BLOCK, pull, s, NULL);
    if (response)
        MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, ENGRAM_EVENT_STREAM);
    return engram_send_response(x, MHD_HTTP_OK, response);
}

void engram_stream_end(engram_exchange *x)
{
    stream *s = x->stream;
    if (!s) return;
    x->client.observer.cancelled = true;
    if (s->work) pthread_join(s->thread, NULL);
    engram_monitor_free(&s->monitor);
    engram_buffer_free(&s->frames);
    free(s);
    x->stream = NULL;
}
