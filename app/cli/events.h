/* Showing the library's events: an answer on stdout, and the rest on stderr. Thread-safe. */
#ifndef ENGRAM_CLI_EVENTS_H
#define ENGRAM_CLI_EVENTS_H

#include "engram.h"

#include <jansson.h>
#include <stdatomic.h>

/* Start from {.stream_answer = ...}. */
typedef struct {
    bool stream_answer;
    atomic_bool hushed; /* someone is typing, so no progress is shown */
    json_t *warned; /* if not NULL, an object that gathers warnings, so that each is shown once */
    bool line_open; /* a progress line is waiting to be overwritten */
    char activity[160];
    double started, shown;
    uint64_t done_at_start;
} engram_display;

/* An engram_event_fn, whose user is the display. */
void engram_display_event(const engram_event *event, void *user);

/* Takes away an unfinished progress line, before something else is printed. */
void engram_display_clear(engram_display *display);

#endif
