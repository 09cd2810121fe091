#include "manual/manual.h"

#include "cli/commands.h"

#include <stdio.h>

/* So that an example can be pasted into a shell, and no line is taken for a request. */
static void print_text(const char *text)
{
    for (const char *at = text; *at; at++) {
        if (*at == '.' && (at == text || at[-1] == '\n')) fputs("\\&", stdout);
        switch (*at) {
        case '\\': fputs("\\e", stdout); break;
        case '-': fputs("\\-", stdout); break;
        case '\'': fputs("\\(aq", stdout); break;
        case '`': fputs("\\(ga", stdout); break;
        case '~': fputs("\\(ti", stdout); break;
        case '^': fputs("\\(ha", stdout); break;
        default: putchar(*at);
        }
    }
}

static void print_between(const char *before, const char *text, const char *after)
{
    fputs(before, stdout);
    print_text(text);
    fputs(after, stdout);
}

static void print_params(const engram_param *params)
{
    for (; params && params->name; params++) {
        print_between(".TP\n\\fB", engram_dashes(params), "");
        print_between("", params->name, "\\fR");
        if (params->value) print_between(" \\fI", params->value, "\\fR");
        print_between("\n", params->help, "\n");
    }
}

static void print_op(const engram_op *op)
{
    print_between(".SS\nengram ", op->name, "");
    for (const engram_param *operand = op->operands; operand->name; operand++)
        print_between(op->operand_optional ? " [" : " ", operand->value,
                      op->operand_optional ? "]" : "");
    print_between("\n", op->summary, ".\n");
    print_between(".PP\n", op->details, "\n");
    print_params(op->params);
    print_between(".PP\n.RS\n.EX\nengram ", op->example, "\n.EE\n.RE\n");
}

void engram_manual_commands(void)
{
    for (const engram_command *command = engram_commands; command->op; command++)
        print_op(command->op);
}

void engram_manual_options(void)
{
    print_params(engram_store_params);
    print_params(engram_global_params);
}
