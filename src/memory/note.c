#include "memory/note.h"

#include "base/utf8.h"

#include <stdarg.h>
#include <stdio.h>

void engram_note(const engram *memory, const char *format, ...)
{
    engram_error note;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(note.message, sizeof note.message, format, arguments);
    va_end(arguments);
    engram_utf8_scrub(note.message, strlen(note.message));
    engram_notify(&memory->observer, ENGRAM_EVENT_NOTE, NULL, note.message);
}
