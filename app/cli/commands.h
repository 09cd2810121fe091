/* The commands, and the options that all of them take. */
#ifndef ENGRAM_CLI_COMMANDS_H
#define ENGRAM_CLI_COMMANDS_H

#include "ops/ops.h"

typedef struct {
    const engram_op *op; /* NULL ends the list */
    void (*render)(const json_t *record);
} engram_command;

extern const engram_command engram_commands[];
extern const engram_param engram_global_params[];

static inline const char *engram_dashes(const engram_param *param)
{
    return param->name[1] == '\0' ? "-" : "--";
}

/* The handle's options, borrowing from the arguments. */
engram_options engram_global_options(const json_t *args);

#endif
