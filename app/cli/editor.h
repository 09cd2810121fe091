/* Reading a person's messages, with line editing and a history that is kept only in memory. */
#ifndef ENGRAM_CLI_EDITOR_H
#define ENGRAM_CLI_EDITOR_H

#include "base/buffer.h"

typedef struct engram_editor engram_editor;

/* Whether there is a terminal to read from and to echo on. */
bool engram_editor_can_run(void);

/* NULL if out of memory. */
engram_editor *engram_editor_create(void);
void engram_editor_free(engram_editor *editor);

/* Replaces `message` with a line, and any that a backslash joins to it. A signal leaves it empty,
 * and the end of the input also sets *ended. */
engram_status engram_editor_read(engram_editor *editor, engram_buffer *message, bool *ended,
                                 engram_error *err);

#endif
