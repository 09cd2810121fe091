#include "cli/terminal.h"

#include "base/utf8.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

static void print_safely(FILE *stream, const char *text, const char *allowed)
{
    size_t n = strlen(text), valid_to = 0;
    const unsigned char *bytes = (const unsigned char *)text;
    for (size_t i = 0; i < n; i++) {
        if (i >= valid_to) valid_to = i + engram_utf8_span(text + i, n - i);
        bool stray = i == valid_to;
        bool c0 = (bytes[i] < ' ' && !strchr(allowed, bytes[i])) || bytes[i] == 0x7F;
        bool c1 = !stray && bytes[i] == 0xC2 && bytes[i + 1] < 0xA0;
        if (c1) i++;
        if (stray || c0 || c1)
            fprintf(stream, "\\x%02x", bytes[i]);
        else
            putc(bytes[i], stream);
    }
}

void engram_print_text(FILE *stream, const char *text)
{
    print_safely(stream, text, "\n\t\f");
}

void engram_print_line(FILE *stream, const char *text)
{
    print_safely(stream, text, "");
}

void engram_print_id(FILE *stream, const char *id)
{
    char here[PATH_MAX];
    size_t n = getcwd(here, sizeof here) ? strlen(here) : 0;
    bool below = n > 1 && strncmp(id, here, n) == 0 && id[n] == '/';
    engram_print_line(stream, below ? id + n + 1 : id);
}

engram_label engram_size_label(double n_bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    size_t unit = 0;
    for (; n_bytes >= 1024 && unit + 1 < sizeof units / sizeof *units; unit++) n_bytes /= 1024;
    engram_label label;
    snprintf(label.text, sizeof label.text, "%.*f %s", unit > 0 && n_bytes < 100, n_bytes,
             units[unit]);
    return label;
}

engram_label engram_time_label(double ms)
{
    engram_label label;
    if (ms < 1e3)
        snprintf(label.text, sizeof label.text, "%.0f ms", ms);
    else if (ms < 120e3)
        snprintf(label.text, sizeof label.text, "%.*f s", ms < 10e3, ms / 1e3);
    else if (ms < 7200e3)
        snprintf(label.text, sizeof label.text, "%.0f min", ms / 60e3);
    else
        snprintf(label.text, sizeof label.text, "%.1f h", ms / 3600e3);
    return label;
}
