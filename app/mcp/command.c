/* mcp: the protocol on standard input and output, a message to a line.
 *
 * Each call of a tool has a thread, so that its cancellation can be read while it runs. */
#include "mcp/command.h"

#include "base/number.h"
#include "base/worker.h"
#include "mcp/protocol.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define IDLE "5m"

enum { GRACE_MS = 1000, TICK_MS = 1000, BLOCK = 64 << 10, THREADS_PER_WAITER = 4 };

typedef struct {
    engram_mcp mcp;
    engram_mcp_peer peer;
    const engram_service_limits *limits;
    const engram_observer *observer;
    pid_t parent;
    pthread_mutex_t writing;
    atomic_bool is_unheard; /* the client has stopped reading */

    engram_buffer line;
    bool is_too_long;

    engram_monitor monitor; /* guards the rest */
    size_t n_running;
} server;

/* No write may block, or a client that has stopped reading could keep the process alive. */
static void write_out(server *s, const char *bytes, size_t n)
{
    while (n > 0 && !s->is_unheard) {
        if (poll(&(struct pollfd){STDOUT_FILENO, POLLOUT, 0}, 1, TICK_MS / 10) <= 0) {
            if (engram_cancelled(s->observer) || getppid() != s->parent) s->is_unheard = true;
            continue;
        }
        ssize_t n_written = write(STDOUT_FILENO, bytes, engram_min(n, PIPE_BUF));
        if (n_written < 0 && errno != EINTR && errno != EAGAIN) s->is_unheard = true;
        if (n_written > 0) bytes += n_written, n -= (size_t)n_written;
    }
}

static void send_message(const json_t *message, void *user)
{
    server *s = user;
    engram_buffer line = {0};
    engram_put_json(&line, message);
    engram_buffer_puts(&line, "\n");
    pthread_mutex_lock(&s->writing);
    if (line.failed) s->is_unheard = true; /* it would wait for ever for its reply */
    write_out(s, line.data, line.size);
    pthread_mutex_unlock(&s->writing);
    engram_buffer_free(&line);
}

/* Takes over the message, which may be NULL. */
static void send_reply(server *s, json_t *message)
{
    if (message) send_message(message, s);
    json_decref(message);
}

typedef struct {
    server *server;
    engram_mcp_request *request;
} errand;

static void *run_errand(void *user)
{
    errand e = *(errand *)user;
    free(user);
    send_reply(e.server, engram_mcp_answer(e.request).message);
    engram_monitor_enter(&e.server->monitor);
    e.server->n_running--;
    engram_monitor_announce(&e.server->monitor);
    engram_monitor_leave(&e.server->monitor);
    return NULL;
}

static bool start_errand(server *s, engram_mcp_request *request)
{
    pthread_t thread;
    errand *e = malloc(sizeof *e);
    if (!e) return false;
    *e = (errand){s, request};
    engram_monitor_enter(&s->monitor);
    bool started = s->n_running < THREADS_PER_WAITER * s->limits->max_waiting &&
                   engram_worker_start(&thread, run_errand, e, NULL) == ENGRAM_OK;
    s->n_running += started;
    engram_monitor_leave(&s->monitor);
    if (started)
        pthread_detach(thread);
    else
        free(e);
    return started;
}

static void take_message(server *s, const char *text, size_t n)
{
    engram_mcp_request *request = engram_mcp_accept(&s->mcp, &s->peer, text, n);
    if (!request)
        send_reply(s, engram_mcp_unreadable("out of memory"));
    else if (!engram_mcp_is_slow(request))
        send_reply(s, engram_mcp_answer(request).message);
    else if (!start_errand(s, request))
        send_reply(
            s,
            engram_mcp_refuse(request, "too many calls are in hand (--queue); try again").message);
}

static void end_line(server *s)
{
    static const char mark[] = "\xEF\xBB\xBF"; /* which PowerShell puts before what it pipes */
    const char *text = engram_buffer_text(&s->line);
    size_t start = strncmp(text, mark, strlen(mark)) == 0 ? strlen(mark) : 0;
    if (!s->is_too_long && start + strspn(text + start, " \t\r") < s->line.size)
        take_message(s, text + start, s->line.size - start);
    engram_buffer_free(&s->line);
    s->is_too_long = false;
}

static void extend_line(server *s, const char *bytes, size_t n)
{
    if (s->is_too_long) return;
    s->is_too_long = n > s->limits->max_body - s->line.size;
    if (!s->is_too_long) engram_buffer_put(&s->line, bytes, n);
    if (!s->is_too_long && !s->line.failed) return;
    engram_error why;
    engram_error_set(&why, ENGRAM_ERR_LIMIT,
                     "the message is over the limit of %zu bytes (--max-body)",
                     s->limits->max_body);
    send_reply(s, engram_mcp_unreadable(s->line.failed ? "out of memory" : why.message));
    engram_buffer_free(&s->line);
    s->is_too_long = true;
}

static void take_bytes(server *s, const char *bytes, size_t n)
{
    for (const char *end = NULL; (end = memchr(bytes, '\n', n)); bytes = end + 1) {
        extend_line(s, bytes, (size_t)(end - bytes));
        end_line(s);
        n -= (size_t)(end + 1 - bytes);
    }
    extend_line(s, bytes, n);
}

/* A client that is killed may leave the pipe open, in its other children. */
static engram_status listen_to(server *s, const engram_call *call, engram_error *err)
{
    char block[BLOCK];
    while (!engram_cancelled(call->observer) && !s->is_unheard && getppid() == s->parent) {
        if (poll(&(struct pollfd){call->input, POLLIN, 0}, 1, TICK_MS) <= 0) continue;
        ssize_t n = read(call->input, block, sizeof block);
        if (n < 0 && errno != EINTR && errno != EAGAIN)
            return engram_fail_errno(err, "standard input");
        if (n > 0) take_bytes(s, block, (size_t)n);
        if (n == 0) break;
    }
    end_line(s);
    return ENGRAM_OK;
}

/* What is nearly done is answered, for a script that has closed its end already. */
static void wind_up(server *s)
{
    double until = engram_now_ms() + GRACE_MS;
    engram_monitor_enter(&s->monitor);
    while (s->n_running > 0) {
        double left = until - engram_now_ms();
        if (left <= 0) engram_mcp_cancel_all(&s->mcp);
        if (left <= -GRACE_MS) s->is_unheard = true;
        engram_monitor_wait(&s->monitor, left > 0 ? (int64_t)left + 1 : TICK_MS / 10);
    }
    engram_monitor_leave(&s->monitor);
}

static engram_status run_mcp(const engram_call *call, engram_error *err)
{
    engram_service *service = NULL;
    engram_status st = engram_service_open(call, IDLE, &service, err);
    if (st == ENGRAM_OK) {
        server s = {.peer = {send_message, &s, -1},
                    .limits = engram_service_get_limits(service),
                    .observer = call->observer,
                    .parent = getppid(),
                    .writing = PTHREAD_MUTEX_INITIALIZER};
        engram_mcp_init(&s.mcp, service, call->args);
        engram_monitor_init(&s.monitor);
        if (isatty(call->input))
            engram_notify(call->observer, ENGRAM_EVENT_NOTE, NULL,
                          "This is for an MCP client to start; `engram mcp --help` shows how. "
                          "Ctrl-D leaves.");
        st = listen_to(&s, call, err);
        wind_up(&s);
        engram_monitor_free(&s.monitor);
        engram_mcp_free(&s.mcp);
    }
    engram_service_close(service);
    return st;
}

const engram_op engram_op_mcp = {
    .name = "mcp",
    .summary = "Be an agent's memory, as an MCP server on standard input and output",
    .details =
        "Its tools are remember, search, get, ask, index, forget, feedback and status. Have your\n"
        "client start it, as in `claude mcp add engram -- engram mcp`. Any number may share a\n"
        "store. Files can be indexed only from the folders that you allow.",
    .example = "mcp --allow ~/notes",
    .warns_once = true,
    .params = (const engram_param[]){ENGRAM_COMPAT_PARAM, ENGRAM_SERVICE_PARAMS(IDLE), {0}},
    .check = engram_service_check,
    .configure = engram_service_configure,
    .run = run_mcp,
};
