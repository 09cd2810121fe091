/* From the command line to a command and its arguments.
 *
 * getopt_long() would accept abbreviations, and then any new option could break a script. */
#ifndef ENGRAM_CLI_ARGUMENTS_H
#define ENGRAM_CLI_ARGUMENTS_H

#include "cli/commands.h"

typedef struct {
    const engram_group *group;     /* NULL if none was named */
    const engram_command *command; /* likewise */
    json_t *args;
} engram_invocation;

/* `words` leaves out the program's name. Wrong usage is ENGRAM_ERR_INVALID. Release out->args with
 * json_decref(), even on failure. */
engram_status engram_arguments_parse(char *const *words, size_t n, engram_invocation *out,
                                     engram_error *err);

#endif
