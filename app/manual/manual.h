/* The parts of the man page and of the shells' completions that come from the commands' tables.
 * Each function writes to standard output. */
#ifndef ENGRAM_MANUAL_MANUAL_H
#define ENGRAM_MANUAL_MANUAL_H

/* In roff, with the man macros. */
void engram_manual_commands(void);
void engram_manual_options(void);

/* The elements of a shell's array, four to a row: SCOPE WORD TAKES HELP.
 *
 *   SCOPE  the command or group that the word may follow, or "" before any. The options of every
 *          command are in "*", and those of every command with a store in "+".
 *   WORD   an option, or a command's next word. A command that has a store also has the word "+".
 *   TAKES  "flag", "text", "file", or "=" and its choices between spaces; "" unless an option */
void engram_manual_words(void);

#endif
