#include "manual/manual.h"

#include "cli/commands.h"

#include <stdio.h>
#include <string.h>

/* Prints one word for a shell. `bar` stands for each '|'. */
static void print_quoted(const char *prefix, const char *text, char bar)
{
    printf(" '%s", prefix);
    for (; *text; text++) {
        if (*text == '\'') fputs("'\\'", stdout);
        putchar(*text == '|' ? bar : *text);
    }
    putchar('\'');
}

static void print_row(const char *scope, const char *dashes, const char *word, const char *takes,
                      const char *choices, const char *help)
{
    fputs("       ", stdout);
    print_quoted("", scope, '|');
    print_quoted(dashes, word, '|');
    print_quoted(takes, choices, ' ');
    print_quoted("", help, '|');
    putchar('\n');
}

static const char *what_it_takes(const engram_param *param)
{
    static const char *const files[] = {"FILE", "DIR", "PATH", "DOCUMENT"};
    if (param->type == ENGRAM_PARAM_FLAG) return "flag";
    if (param->type == ENGRAM_PARAM_CHOICE || param->type == ENGRAM_PARAM_CHOICES) return "=";
    for (size_t i = 0; i < ENGRAM_COUNT(files); i++)
        if (strstr(param->value, files[i])) return "file";
    return "text";
}

static void print_params(const char *scope, const engram_param *params)
{
    for (; params && params->name; params++) {
        const char *takes = what_it_takes(params);
        print_row(scope, engram_dashes(params), params->name, takes,
                  *takes == '=' ? params->value : "", params->help);
    }
}

static void print_commands(const engram_group *group)
{
    for (const engram_command *command = engram_commands; command->op; command++) {
        const engram_op *op = command->op;
        const char *word = engram_command_word(command, group);
        if (!word) continue;
        print_row(group ? group->name : "", "", word, "", "", op->summary);
        if (!op->storeless) print_row(op->name, "", "+", "", "", "");
        print_params(op->name, op->params);
    }
}

void engram_manual_words(void)
{
    print_commands(NULL);
    for (const engram_group *group = engram_command_groups; group->name; group++) {
        print_row("", "", group->name, "", "", group->summary);
        print_commands(group);
    }
    print_params("+", engram_store_params);
    print_params("*", engram_global_params);
}
