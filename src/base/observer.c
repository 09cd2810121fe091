#include "base/observer.h"

#include "base/utf8.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void deliver(const engram_observer *observer, engram_event event)
{
    if (observer && observer->on_event) observer->on_event(&event, observer->user);
}

void engram_notify(const engram_observer *observer, engram_event_kind kind, const char *subject,
                   const char *text)
{
    deliver(observer, (engram_event){.kind = kind, .text = text, .subject = subject});
}

void engram_warn(const engram_observer *observer, const char *format, ...)
{
    char text[2 * sizeof(engram_error)];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    engram_utf8_scrub(text, strlen(text));
    engram_notify(observer, ENGRAM_EVENT_WARNING, NULL, text);
}

void engram_progress(const engram_observer *observer, const char *activity, const char *unit,
                     uint64_t done, uint64_t total)
{
    deliver(observer, (engram_event){ENGRAM_EVENT_PROGRESS, activity, unit, done, total});
}
