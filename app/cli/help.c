#include "cli/help.h"

#include <stdio.h>
#include <string.h>

enum { HELP_COLUMN = 25, LIST_WIDTH = 80 };

static void print_params(const char *heading, const engram_param *params)
{
    if (heading && params) printf("\n%s:\n", heading);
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

/* Goes on from a column, and returns the one that it reaches. */
static int print_names(const engram_param *params, int column)
{
    for (; params->name; params++) {
        if (column > 0) column += printf(",");
        bool wraps = column == 0 || column + (int)strlen(params->name) > LIST_WIDTH;
        if (wraps) column = printf("\n ");
        column += printf(" %s%s", engram_dashes(params), params->name);
    }
    return column;
}

/* By name alone, lest they bury the command's own. */
static void print_shared_params(const engram_op *op)
{
    fputs("\nOptions for every command, which `engram --help` explains:", stdout);
    print_names(engram_global_params, op->storeless ? 0 : print_names(engram_store_params, 0));
    putchar('\n');
}

static void print_commands(const engram_group *group)
{
    puts("Commands:");
    for (const engram_command *command = engram_commands; command->op; command++) {
        const char *word = engram_command_word(command, group);
        if (word) printf("  %-10s%s\n", word, command->op->summary);
    }
}

static void print_overview(void)
{
    puts("Engram: a persistent, searchable memory for local language models.\n\n"
         "Usage: engram [OPTION...] COMMAND [ARGUMENT...]\n");
    print_commands(NULL);
    for (const engram_group *group = engram_command_groups; group->name; group++)
        printf("  %-10s%s\n", group->name, group->summary);
    print_params("Options, before or after the command", engram_store_params);
    print_params(NULL, engram_global_params);
    puts("\nTo begin:\n"
         "  engram add ~/notes\n"
         "  engram ask \"When does the ferry leave?\"\n\n"
         "`engram COMMAND --help` says more.");
}

static void print_group(const engram_group *group)
{
    printf("Usage: engram %s COMMAND [ARGUMENT...]\n\n%s.\n\n", group->name, group->summary);
    print_commands(group);
    printf("\nTo begin:\n%s\n\n`engram %s COMMAND --help` says more.\n", group->examples,
           group->name);
}

static void print_op(const engram_op *op)
{
    printf("Usage: engram %s [OPTION...]", op->name);
    for (const engram_param *operand = op->operands; operand->name; operand++)
        printf(op->operand_optional ? " [%s]" : " %s", operand->value);
    printf("\n\n%s.\n\n%s\n", op->summary, op->details);
    print_params("Options", op->params);
    print_shared_params(op);
    printf("\nExample:\n  engram %s\n", op->example);
}

void engram_print_help(const engram_group *group, const engram_command *command)
{
    if (command)
        print_op(command->op);
    else if (group)
        print_group(group);
    else
        print_overview();
}
