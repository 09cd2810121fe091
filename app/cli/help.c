#include "cli/help.h"

#include <stdio.h>

enum { HELP_COLUMN = 25 };

static void print_params(const char *heading, const engram_param *params)
{
    if (params) printf("\n%s:\n", heading);
    for (; params && params->name; params++) {
        int width = printf("  %s%s %s", engram_dashes(params), params->name,
                           params->value ? params->value : "");
        if (width >= HELP_COLUMN) {
            putchar('\n');
            width = 0;
        }
        printf("%*s%s\n", HELP_COLUMN - width, "", params->help);
    }
}

static void print_overview(void)
{
    puts("Engram: a persistent, searchable memory for local language models.\n\n"
         "Usage: engram [OPTION...] COMMAND [ARGUMENT...]\n\n"
         "Commands:");
    for (const engram_command *command = engram_commands; command->op; command++)
        printf("  %-8s%s\n", command->op->name, command->op->summary);
    print_params("Options, before or after the command", engram_global_params);
    puts("\nTo begin:\n"
         "  engram add ~/notes\n"
         "  engram ask \"When does the ferry leave?\"\n\n"
         "`engram COMMAND --help` says more.");
}

void engram_print_help(const engram_command *command)
{
    if (!command) {
        print_overview();
        return;
    }
    const engram_op *op = command->op;
    printf("Usage: engram %s [OPTION...]", op->name);
    if (op->operand.name) printf(op->operand_optional ? " [%s]" : " %s", op->operand.value);
    printf("\n\n%s.\n\n%s\n", op->summary, op->details);
    print_params("Options", op->params);
    print_params("Options for every command", engram_global_params);
    printf("\nExample:\n  engram %s\n", op->example);
}
