/* Filling in an engram_error. Every function accepts NULL for it. */
#ifndef ENGRAM_BASE_ERROR_H
#define ENGRAM_BASE_ERROR_H

#include "engram.h"

#define ENGRAM_PRINTF(string, first) __attribute__((format(printf, string, first)))
#define ENGRAM_COUNT(array) (sizeof(array) / sizeof *(array))

void engram_error_set(engram_error *err, engram_status code, const char *format, ...)
    ENGRAM_PRINTF(3, 4);

/* Puts "context: " before the message already in err. */
void engram_error_prefix(engram_error *err, const char *format, ...) ENGRAM_PRINTF(2, 3);

/* Records "subject: reason" for the current errno, and returns the status that fits it. */
engram_status engram_error_from_errno(engram_error *err, const char *subject);

/* Records a failure and yields its code. A macro, so that static analysis sees which code. */
#define engram_fail(err, code, ...) (engram_error_set((err), (code), __VA_ARGS__), (code))

static inline engram_status engram_fail_nomem(engram_error *err)
{
    return engram_fail(err, ENGRAM_ERR_NOMEM, "out of memory");
}

static inline engram_status engram_fail_errno(engram_error *err, const char *subject)
{
    engram_status st = engram_error_from_errno(err, subject);
    return st == ENGRAM_OK ? ENGRAM_ERR_IO : st;
}

#endif
