/* session list, show, export, import, fork and forget. */
#include "ops/call.h"
#include "ops/messages.h"

#include <stdlib.h>

enum { MAX_FILE = 256 << 20 };

#define SESSION_OPERAND                                                                            \
    {                                                                                              \
        "session", ENGRAM_PARAM_TEXT, "NAME"                                                       \
    }

typedef struct {
    const engram_call *call;
    engram_error *err;
    engram_status status;
} sender;

static bool send_record(sender *s, json_t *record)
{
    s->status = engram_emit(s->call, record, s->err);
    return s->status == ENGRAM_OK;
}

static bool send_info(const engram_conversation_info *info, void *user)
{
    return send_record(user, json_pack("{ss sI sI ss}", "session", info->name, "turns",
                                       (json_int_t)info->n_turns, "modified",
                                       (json_int_t)info->modified, "system", info->system));
}

static engram_status run_list(const engram_call *call, engram_error *err)
{
    sender s = {call, err, ENGRAM_OK};
    engram_status st = engram_conversations_list(call->memory, send_info, &s, err);
    return st == ENGRAM_OK ? s.status : st;
}

const engram_op engram_op_session_list = {
    .name = "session list",
    .summary = "List the conversations",
    .details = "Shows when each was last added to, its number of turns, and its name.",
    .example = "session list",
    .record = "Conversation",
    .run = run_list,
};

static bool send_system(const engram_conversation_info *info, void *user)
{
    return *info->system == '\0' ||
           send_record(user, json_pack("{ss ss}", "role", "system", "content", info->system));
}

static bool send_message(sender *s, const char *role, const char *text, const engram_turn *turn)
{
    return *text == '\0' ||
           send_record(s, json_pack("{ss ss sI sI}", "role", role, "content", text, "turn",
                                    (json_int_t)turn->number, "time", (json_int_t)turn->time));
}

static bool send_turn(const engram_turn *turn, void *user)
{
    return send_message(user, "user", turn->message, turn) &&
           send_message(user, "assistant", turn->reply, turn);
}

static engram_status run_show(const engram_call *call, engram_error *err)
{
    sender s = {call, err, ENGRAM_OK};
    engram_status st = engram_conversations_show(call->memory, engram_arg_text(call, "session"),
                                                 send_system, send_turn, &s, err);
    return st == ENGRAM_OK ? s.status : st;
}

const engram_op engram_op_session_show = {
    .name = "session show",
    .summary = "Print a conversation",
    .details = "Each message is headed by its turn's number, its time and its speaker.",
    .example = "session show holiday",
    .operands = {SESSION_OPERAND},
    .record = "Message",
    .run = run_show,
};

const engram_op engram_op_session_export = {
    .name = "session export",
    .summary = "Print a conversation as JSON Lines",
    .details =
        "Each row is {\"role\", \"content\", \"turn\", \"time\"}. `session import` reads them.",
    .example = "session export holiday",
    .operands = {SESSION_OPERAND},
    .run = run_show,
};

static engram_status append_all(engram_conversation *conversation, const json_t *rows,
                                engram_error *err)
{
    size_t n = json_array_size(rows);
    engram_turn *turns = calloc(n, sizeof *turns);
    engram_buffer list = {.failed = !turns};
    for (size_t i = 0; turns && i < n; i++) {
        const json_t *row = json_array_get(rows, i);
        turns[i] = (engram_turn){sizeof *turns, json_string_value(json_object_get(row, "message")),
                                 json_string_value(json_object_get(row, "reply")),
                                 json_integer_value(json_object_get(row, "time"))};
        engram_buffer_put(&list, &(const engram_turn *){&turns[i]}, sizeof(engram_turn *));
    }
    engram_status st = engram_buffer_status(&list, err);
    if (st == ENGRAM_OK) st = engram_conversation_append(conversation, list.data, n, err);
    engram_buffer_free(&list);
    free(turns);
    return st;
}

static engram_status store_parsed(const engram_call *call, const json_t *parsed, engram_error *err)
{
    const char *name = engram_arg_text(call, "session");
    engram_conversation_options options = {sizeof options,
                                           json_string_value(json_object_get(parsed, "system"))};
    engram_conversation *conversation = NULL;
    engram_status st = engram_conversation_open(call->memory, name, &options, &conversation, err);
    if (st == ENGRAM_OK && engram_conversation_describe(conversation)->n_turns > 0 &&
        !engram_arg_flag(call, "append"))
        st = engram_fail(err, ENGRAM_ERR_CONFLICT,
                         "there is already a conversation \"%s\"; --append adds to it", name);
    if (st == ENGRAM_OK) st = append_all(conversation, json_object_get(parsed, "turns"), err);
    sender s = {call, err, st};
    if (st == ENGRAM_OK) send_info(engram_conversation_describe(conversation), &s);
    engram_conversation_close(conversation);
    return s.status;
}

static engram_status run_import(const engram_call *call, engram_error *err)
{
    const char *path = engram_arg_text(call, "file");
    engram_buffer bytes = {0};
    json_t *parsed = NULL;
    engram_status st = engram_call_read(call, path, MAX_FILE, &bytes, err);
    if (st == ENGRAM_OK) {
        st = engram_messages_parse(bytes.data, bytes.size, &parsed, err);
        if (st != ENGRAM_OK) engram_error_prefix(err, "%s", path);
    }
    if (st == ENGRAM_OK) st = store_parsed(call, parsed, err);
    json_decref(parsed);
    engram_buffer_free(&bytes);
    return st;
}

const engram_op engram_op_session_import = {
    .name = "session import",
    .summary = "Make a conversation from a file of messages",
    .details =
        "Messages are {\"role\", \"content\"}, with an optional \"time\" in seconds since 1970:\n"
        "as JSON Lines, an array, or an object's \"messages\". FILE may be -. The model reads\n"
        "them at the next `engram read`, or when the conversation is resumed.",
    .example = "session import holiday messages.jsonl",
    .operands = {SESSION_OPERAND, {"file", ENGRAM_PARAM_TEXT, "FILE"}},
    .params =
        (const engram_param[]){
            {"append", ENGRAM_PARAM_FLAG, NULL, "add to the conversation if it exists"},
            {0},
        },
    .run = run_import,
};

static bool send_only_info(const engram_conversation_info *info, void *user)
{
    send_info(info, user);
    return false;
}

static engram_status run_fork(const engram_call *call, engram_error *err)
{
    const char *name = engram_arg_text(call, "new");
    sender s = {call, err, ENGRAM_OK};
    engram_status st = engram_conversations_fork(call->memory, engram_arg_text(call, "session"),
                                                 name, engram_arg_count(call, "turns"), err);
    if (st == ENGRAM_OK)
        st = engram_conversations_show(call->memory, name, send_only_info, send_turn, &s, err);
    return st == ENGRAM_OK ? s.status : st;
}

const engram_op engram_op_session_fork = {
    .name = "session fork",
    .summary = "Copy a conversation, to go on from it another way",
    .details = "The two share what the model has read of their older turns.",
    .example = "session fork holiday plan-b --turns 12",
    .operands = {SESSION_OPERAND, {"new", ENGRAM_PARAM_TEXT, "NEW-NAME"}},
    .params =
        (const engram_param[]){{"turns", ENGRAM_PARAM_COUNT, "N", "only its first N turns"}, {0}},
    .run = run_fork,
};

static engram_status run_forget(const engram_call *call, engram_error *err)
{
    const char *name = engram_arg_text(call, "session");
    engram_tally tally = {.size = sizeof tally};
    engram_status st = engram_conversations_forget(call->memory, name, &tally, err);
    return st == ENGRAM_OK ? engram_emit(call, engram_json_tally(&tally), err) : st;
}

const engram_op engram_op_session_forget = {
    .name = "session forget",
    .summary = "Remove a conversation, and all that was made from it",
    .details = "Its forks stay. `engram forget NAME#12` removes just the message of turn 12.",
    .example = "session forget holiday",
    .operands = {SESSION_OPERAND},
    .traits = ENGRAM_WRITES,
    .record = "Tally",
    .run = run_forget,
};
