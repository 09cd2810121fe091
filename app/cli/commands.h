/* The commands, and the options that all of them take. */
#ifndef ENGRAM_CLI_COMMANDS_H
#define ENGRAM_CLI_COMMANDS_H

#include "ops/ops.h"

typedef struct {
    const engram_op *op; /* NULL ends the list */
    void (*render)(const json_t *record);
} engram_command;

/* Commands whose names start with the same word. */
typedef struct {
    const char *name; /* NULL ends the list */
    const char *summary, *examples;
} engram_group;

extern const engram_command engram_commands[];
extern const engram_group engram_command_groups[];

/* Every command accepts both lists, so that an alias may set them. Storeless ones ignore the first.
 */
extern const engram_param engram_store_params[], engram_global_params[];

/* The word that names a command within a group, or outside all if that is NULL; otherwise NULL. */
const char *engram_command_word(const engram_command *command, const engram_group *group);

static inline const char *engram_dashes(const engram_param *param)
{
    return param->name[1] == '\0' ? "-" : "--";
}

/* Has the store's server run the operation, if there is one and that is quicker, or else runs it.
 */
engram_status engram_command_run(const engram_op *op, const engram_call *call, engram_error *err);

/* The handle's options, borrowing from the arguments. */
engram_options engram_global_options(const json_t *args);

#endif
