#ifndef ENGRAM_CLI_HELP_H
#define ENGRAM_CLI_HELP_H

#include "cli/commands.h"

/* Prints the help of the command, or else of the group, or if both are NULL of the program. */
void engram_print_help(const engram_group *group, const engram_command *command);

#endif
