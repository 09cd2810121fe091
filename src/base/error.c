#include "base/error.h"

#include "base/utf8.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void engram_error_set(engram_error *err, engram_status code, const char *format, ...)
{
    if (!err) return;
    va_list args;
    va_start(args, format);
    vsnprintf(err->message, sizeof err->message, format, args);
    va_end(args);
    err->code = code;
    /* The message may quote a file name in any encoding, or have been cut inside a character. */
    engram_utf8_scrub(err->message, strlen(err->message));
}

void engram_error_prefix(engram_error *err, const char *format, ...)
{
    if (!err) return;
    engram_error inner = *err;
    char context[sizeof err->message / 2];
    va_list args;
    va_start(args, format);
    vsnprintf(context, sizeof context, format, args);
    va_end(args);
    engram_error_set(err, inner.code, "%s: %s", context, inner.message);
}

engram_status engram_error_from_errno(engram_error *err, const char *subject)
{
    int cause = errno;
    engram_status code = ENGRAM_ERR_IO;
    if (cause == ENOENT) code = ENGRAM_ERR_NOT_FOUND;
    if (cause == ENOMEM) code = ENGRAM_ERR_NOMEM;
    if (cause == ENOSPC || cause == EDQUOT || cause == EFBIG) code = ENGRAM_ERR_FULL;
    return engram_fail(err, code, "%s: %s", subject, strerror(cause));
}
