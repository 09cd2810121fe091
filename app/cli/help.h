#ifndef ENGRAM_CLI_HELP_H
#define ENGRAM_CLI_HELP_H

#include "cli/commands.h"

/* Prints a command's help, or if it is NULL the program's. */
void engram_print_help(const engram_command *command);

#endif
