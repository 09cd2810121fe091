/* Printing for people. Text from documents and models never gets to command the terminal. */
#ifndef ENGRAM_CLI_TERMINAL_H
#define ENGRAM_CLI_TERMINAL_H

#include <stdint.h>
#include <stdio.h>

/* Control characters and stray bytes come out as \xNN. The first lets line ends, tabs and form
 * feeds through.
 */
void engram_print_text(FILE *stream, const char *text);
void engram_print_line(FILE *stream, const char *text);

/* A document's id; a file under the current folder is shown by its path from there. */
void engram_print_id(FILE *stream, const char *id);

typedef struct {
    char text[32];
} engram_label;

engram_label engram_size_label(double n_bytes); /* "1.5 MiB" */
engram_label engram_time_label(double ms);      /* "340 ms", "2.5 s", "3 min" */

#endif
