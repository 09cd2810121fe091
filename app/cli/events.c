#include "cli/events.h"

#include "base/clock.h"
#include "cli/terminal.h"

#include <pthread.h>
#include <string.h>
#include <unistd.h>

/* A terminal's line is redrawn; a log gets a new one each time. */
enum { TERMINAL_EVERY_MS = 200, LOG_EVERY_MS = 10000, WORTH_SHOWING_MS = 1000 };

static pthread_mutex_t drawing = PTHREAD_MUTEX_INITIALIZER;

static void clear_line(engram_display *display)
{
    if (display->line_open) fputs("\r\033[K", stderr);
    display->line_open = false;
}

static engram_label amount(double n, const char *unit)
{
    engram_label label = engram_size_label(n);
    if (strcmp(unit, "bytes") != 0) snprintf(label.text, sizeof label.text, "%.0f %s", n, unit);
    return label;
}

static void print_progress(const engram_display *display, const engram_event *event, double elapsed)
{
    double done = (double)event->done, total = (double)event->total;
    double per_ms = elapsed > 0 ? (done - (double)display->done_at_start) / elapsed : 0;
    engram_label all = amount(total, event->subject), rate = amount(per_ms * 1e3, event->subject);
    engram_label time =
        engram_time_label(done < total && per_ms > 0 ? (total - done) / per_ms : elapsed);

    engram_print_line(stderr, event->text);
    if (done >= total)
        fprintf(stderr, ": %s in %s, %s/s", all.text, time.text, rate.text);
    else if (per_ms > 0)
        fprintf(stderr, ": %.0f%% of %s, %s/s, %s left", 100 * done / total, all.text, rate.text,
                time.text);
    else
        fprintf(stderr, ": %s to go", all.text);
}

static void show_progress(engram_display *display, const engram_event *event)
{
    double now = engram_now_ms();
    bool terminal = isatty(STDERR_FILENO), finished = event->done >= event->total;
    bool tokens = strcmp(event->subject, "tokens") == 0;
    bool fresh = strncmp(display->activity, event->text, sizeof display->activity - 1) != 0 ||
                 event->done < display->done_at_start;
    if (fresh) {
        snprintf(display->activity, sizeof display->activity, "%s", event->text);
        display->started = display->shown = now;
        display->done_at_start = event->done;
    }

    /* The model's work is always shown. Small downloads and the like come and go unseen. */
    double elapsed = now - display->started;
    bool due = now - display->shown >= (terminal ? TERMINAL_EVERY_MS : LOG_EVERY_MS);
    if (finished) {
        display->activity[0] = '\0';
        clear_line(display);
    }
    if (finished ? !tokens && elapsed < WORTH_SHOWING_MS : !due && !(fresh && tokens)) return;

    clear_line(display);
    print_progress(display, event, elapsed);
    display->shown = now;
    display->line_open = terminal && !finished;
    if (!display->line_open) fputc('\n', stderr);
    fflush(stderr);
}

static void show_notice(const engram_event *event)
{
    if (event->kind == ENGRAM_EVENT_SKIPPED) {
        fputs("skipped ", stderr);
        engram_print_id(stderr, event->subject);
        fputs(": ", stderr);
    } else if (event->kind != ENGRAM_EVENT_NOTE) {
        fputs(event->kind == ENGRAM_EVENT_FAILED ? "engram: " : "engram: warning: ", stderr);
    }
    engram_print_line(stderr, event->text);
    fputc('\n', stderr);
}

static void show_event(engram_display *display, const engram_event *event)
{
    if (event->kind == ENGRAM_EVENT_PROGRESS) {
        if (!display->hushed) show_progress(display, event);
        return;
    }
    if (event->kind == ENGRAM_EVENT_WARNING && display->warned) {
        if (json_object_get(display->warned, event->text)) return;
        json_object_set_new(display->warned, event->text, json_true());
    }
    clear_line(display);
    if (event->kind != ENGRAM_EVENT_ANSWER) {
        show_notice(event);
    } else if (display->stream_answer) {
        engram_print_text(stdout, event->text);
        fflush(stdout);
    }
}

void engram_display_event(const engram_event *event, void *user)
{
    pthread_mutex_lock(&drawing);
    show_event(user, event);
    pthread_mutex_unlock(&drawing);
}

void engram_display_clear(engram_display *display)
{
    pthread_mutex_lock(&drawing);
    clear_line(display);
    pthread_mutex_unlock(&drawing);
}
