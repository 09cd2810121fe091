/* Each operation, once: arguments in as a JSON object, results out as JSON records.
 *
 * The descriptions are data, from which a front end makes its parsing and its help. */
#ifndef ENGRAM_OPS_OPS_H
#define ENGRAM_OPS_OPS_H

#include "base/buffer.h"
#include "base/observer.h"

#include <jansson.h>
#include <string.h>

typedef enum {
    ENGRAM_PARAM_FLAG,    /* true */
    ENGRAM_PARAM_TEXT,    /* a string */
    ENGRAM_PARAM_TEXTS,   /* an array of strings */
    ENGRAM_PARAM_PAIRS,   /* an array of "KEY=VALUE" */
    ENGRAM_PARAM_CHOICE,  /* one of the strings that `value` separates with '|' */
    ENGRAM_PARAM_CHOICES, /* an array of those */
    ENGRAM_PARAM_COUNT,   /* an integer from 1 to INT32_MAX */
    ENGRAM_PARAM_WHOLE,   /* the same from 0 */
    ENGRAM_PARAM_BYTES,   /* an integer from 0 */
    ENGRAM_PARAM_NUMBER,  /* a real from 0 */
    ENGRAM_PARAM_OBJECT   /* a JSON object */
} engram_param_type;

typedef struct {
    const char *name; /* NULL ends a list */
    engram_param_type type;
    const char *value; /* what the help calls it */
    const char *help;
    const char *excludes; /* a parameter that cannot be given with this one, and can stand for it */
} engram_param;

/* The one in a list, which may be NULL, that has a name of n bytes; or NULL. */
static inline const engram_param *engram_param_find(const engram_param *list, const char *name,
                                                    size_t n)
{
    for (; list && list->name; list++)
        if (strlen(list->name) == n && strncmp(list->name, name, n) == 0) return list;
    return NULL;
}

typedef struct {
    engram *memory;                  /* NULL for an operation that is `storeless` */
    const engram_observer *observer; /* takes the operation's own events; may be NULL */
    const json_t *args;              /* by name, and of the right types */
    int input;                       /* the descriptor that the path "-" stands for, or -1 */
    void (*emit)(const json_t *record, void *user);
    void *user;
    /* Replaces `message` with a person's next, or sets *ended; NULL if there is no one to ask. */
    engram_status (*prompt)(engram_buffer *message, bool *ended, void *user, engram_error *err);
    const engram_options *options; /* that `memory` was opened with */

    bool is_served;            /* for a server's client; the server reads what is added */
    engram_buffer *attachment; /* what goes in or out with a document, for those that take one */
} engram_call;

/* What a server has to know of an operation. With none of these, it only looks at the store. */
enum { ENGRAM_WRITES = 1, ENGRAM_LEAVES_UNREAD = 2, ENGRAM_RUNS_MODEL = 4 };

typedef struct {
    const char *name; /* one word, or its group's and then its own */
    const char *summary, *details, *example;
    engram_param operands[3]; /* given in order, without their names; a list, which may be empty */
    bool operand_optional;
    bool storeless;  /* it uses neither a store nor a model, and is safe to kill at any time */
    bool is_watched; /* it runs on, so each record is wanted as soon as it is made */
    bool warns_once; /* it does one thing many times, so a repeated warning says nothing new */
    bool converses;  /* it prompts a person, who may interrupt a step of it and go on */
    unsigned traits;
    const engram_param *params;
    const engram_param *served_params; /* more, that the command line has no use for */
    const char *record;                /* its name in records.json, if a server sends it */
    /* Refuses arguments that make no sense together; may be NULL. Call it before `run`. */
    engram_status (*check)(const json_t *args, engram_error *err);
    /* Changes the options that `memory` is to be opened with, which may then borrow from `kept`;
     * may be NULL. */
    engram_status (*configure)(const engram_call *call, engram_options *options,
                               engram_buffer *kept, engram_error *err);
    engram_status (*run)(const engram_call *call, engram_error *err);
} engram_op;

/* A record's "ids" and "next_id" hold unsigned 64-bit numbers. Jansson's integers are signed, so
 * they only carry the bits, and a front end must write them out through this. */
static inline uint64_t engram_id_value(const json_t *id)
{
    return (uint64_t)json_integer_value(id);
}

extern const engram_op engram_op_add, engram_op_read, engram_op_search, engram_op_ask,
    engram_op_list, engram_op_show, engram_op_forget, engram_op_stats, engram_op_gc, engram_op_pull,
    engram_op_eval, engram_op_feedback, engram_op_similar, engram_op_export, engram_op_import,
    engram_op_inspect, engram_op_proxy, engram_op_check, engram_op_copy, engram_op_remember,
    engram_op_backup;
extern const engram_op engram_op_attachment; /* only served */
extern const engram_op engram_op_chat, engram_op_session_list, engram_op_session_show,
    engram_op_session_export, engram_op_session_import, engram_op_session_fork,
    engram_op_session_forget;
extern const engram_op engram_op_vec_build, engram_op_vec_add, engram_op_vec_remove,
    engram_op_vec_optimise, engram_op_vec_search, engram_op_vec_info;

#endif
