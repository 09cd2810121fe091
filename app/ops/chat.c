/* chat. */
#include "base/worker.h"
#include "memory/hosting.h"
#include "ops/asking.h"
#include "ops/choice.h"
#include "ops/lines.h"

#include <string.h>

typedef struct {
    const engram_call *call;
    engram_conversation *conversation;
    engram_ask_options options;
    engram_buffer message;
} chat;

static engram_status take_turn(const chat *c, engram_error *err)
{
    const char *message = engram_buffer_text(&c->message);
    engram_result *result = NULL;
    engram_status st = engram_conversation_say(c->conversation, message, &c->options, &result, err);
    if (st != ENGRAM_OK) return st;
    json_t *record = engram_json_answer(c->call, result, message);
    json_t *more = json_pack(
        "{ss sI s{sI}}", "session", engram_conversation_describe(c->conversation)->name, "turn",
        (json_int_t)result->turn, "tokens", "recalled", (json_int_t)result->n_recalled);
    bool whole = json_object_update_recursive(record, more) == 0;
    if (!whole) json_decref(record);
    json_decref(more);
    engram_result_free(result);
    return engram_emit(c->call, whole ? record : NULL, err);
}

static bool is_blank(const engram_buffer *text)
{
    return strspn(engram_buffer_text(text), " \t\n") == text->size;
}

/* What could wait after the last turn is done now, since no one may have been there to do it. */
static engram_status say_once(chat *c, const char *message, engram_error *err)
{
    engram_buffer_puts(&c->message, message);
    engram_status st = engram_buffer_status(&c->message, err);
    if (st == ENGRAM_OK) st = engram_conversation_rest(c->conversation, &c->options, NULL, err);
    return st == ENGRAM_OK ? take_turn(c, err) : st;
}

/* ---- From a pipe or a file ---- */

static engram_status follow_script(chat *c, engram_error *err)
{
    engram_lines lines = {.fd = c->call->input};
    bool ended = false;
    engram_status st = engram_conversation_rest(c->conversation, &c->options, NULL, err);
    while (st == ENGRAM_OK && !ended) {
        st = engram_lines_next(&lines, &c->message, &ended, err);
        if (st == ENGRAM_OK) st = engram_poll(c->call->observer, err);
        if (st == ENGRAM_OK && !is_blank(&c->message)) {
            st = take_turn(c, err);
            if (st == ENGRAM_OK) st = engram_poll(c->call->observer, err);
            if (st == ENGRAM_OK)
                st = engram_conversation_rest(c->conversation, &c->options, NULL, err);
        }
        if (st == ENGRAM_ERR_INVALID || st == ENGRAM_ERR_LIMIT)
            engram_error_prefix(err, "line %zu", lines.number);
    }
    engram_lines_free(&lines);
    return st;
}

/* ---- With a person ---- */

typedef struct {
    const chat *chat;
    engram_status status;
    engram_error err;
} pause_job;

static void *rest(void *user)
{
    pause_job *job = user;
    const chat *c = job->chat;
    job->status = engram_conversation_rest(c->conversation, &c->options, NULL, &job->err);
    return NULL;
}

/* The model works while its user reads and types, and stops when they have a message. */
static engram_status await_message(chat *c, bool *ended, engram_error *err)
{
    pause_job job = {c};
    pthread_t thread;
    engram_status st = engram_worker_start(&thread, rest, &job, err);
    if (st != ENGRAM_OK) return st;
    st = c->call->prompt(&c->message, ended, c->call->user, err);
    if (!*ended) engram_cancel(c->call->memory);
    pthread_join(thread, NULL);
    if (job.status != ENGRAM_OK && job.status != ENGRAM_ERR_CANCELLED)
        engram_warn(c->call->observer, "%s", job.err.message);
    if (!*ended) engram_uncancel(c->call->memory);
    return st;
}

static void greet(const chat *c)
{
    const engram_conversation_info *info = engram_conversation_describe(c->conversation);
    engram_buffer text = {0};
    engram_buffer_printf(&text, "%s \"%s\"", info->n_turns ? "Resuming" : "Beginning", info->name);
    if (info->n_turns)
        engram_buffer_printf(&text, " after turn %llu", (unsigned long long)info->n_turns);
    engram_buffer_puts(&text, ". Ctrl-C stops a reply, and Ctrl-D leaves.");
    if (!info->n_turns && !engram_arg_text(c->call, "space") &&
        !json_object_get(c->call->args, "where"))
        engram_buffer_puts(&text, " With --space default, it draws on your documents.");
    engram_notify(c->call->observer, ENGRAM_EVENT_NOTE, NULL, engram_buffer_text(&text));
    engram_buffer_free(&text);
}

/* A message that is refused or interrupted does not end the conversation. */
static engram_status forgive(const chat *c, engram_status st, const engram_error *cause,
                             engram_error *err)
{
    if (st == ENGRAM_ERR_INVALID || st == ENGRAM_ERR_LIMIT)
        engram_notify(c->call->observer, ENGRAM_EVENT_FAILED, NULL, cause->message);
    else if (st != ENGRAM_OK && st != ENGRAM_ERR_CANCELLED)
        return engram_fail(err, st, "%s", cause->message);
    return engram_poll(c->call->observer, err);
}

/* What people type from habit, to leave other programs. */
static bool is_farewell(const char *message)
{
    return engram_choice_find("/bye|/exit|/quit", message) >= 0;
}

static engram_status converse(chat *c, engram_error *err)
{
    engram_status st = engram_conversation_rest(c->conversation, &c->options, NULL, err);
    if (st == ENGRAM_OK) greet(c);
    for (bool ended = false; st == ENGRAM_OK && !ended;) {
        engram_error cause;
        st = await_message(c, &ended, &cause);
        ended = ended || (st == ENGRAM_OK && is_farewell(engram_buffer_text(&c->message)));
        if (st == ENGRAM_OK && !ended && !is_blank(&c->message)) st = take_turn(c, &cause);
        st = forgive(c, st, &cause, err);
    }
    return st;
}

static engram_status run_chat(const engram_call *call, engram_error *err)
{
    const char *name = engram_arg_text(call, "session"),
               *message = engram_arg_text(call, "message");
    engram_buffer where = {0};
    engram_search_options search = engram_search_args(call, &where);
    engram_conversation_options options = {sizeof options, engram_arg_text(call, "system"),
                                           engram_arg_count(call, "window")};
    chat c = {call, .options = engram_ask_args(call, &search)};
    engram_status st = engram_buffer_status(&where, err);
    if (st == ENGRAM_OK)
        st = engram_conversation_open(call->memory, name ? name : "default", &options,
                                      &c.conversation, err);
    if (st == ENGRAM_OK && message)
        st = say_once(&c, message, err);
    else if (st == ENGRAM_OK)
        st = call->prompt ? converse(&c, err) : follow_script(&c, err);
    engram_conversation_close(c.conversation);
    engram_buffer_free(&c.message);
    engram_buffer_free(&where);
    return st;
}

const engram_op engram_op_chat = {
    .name = "chat",
    .summary = "Hold a conversation that outlives the process and the context",
    .details =
        "The latest turns stay in the window, and older ones come back when a message calls for\n"
        "them. Every turn is stored, and resuming evaluates none of them again. End a line with\n"
        "\\ to go on to another. From a pipe or a file, each line is a message.",
    .example = "chat --session holiday --space default",
    .is_watched = true,
    .warns_once = true,
    .converses = true,
    .params =
        (const engram_param[]){
            {"session", ENGRAM_PARAM_TEXT, "NAME", "which conversation (default: \"default\")"},
            {"window", ENGRAM_PARAM_COUNT, "TOKENS", "the size of the context (default: 4096)"},
            {"system", ENGRAM_PARAM_TEXT, "TEXT", "the system prompt, from now on"},
            {"space", ENGRAM_PARAM_TEXT, "NAME", "also draw on the documents in this space"},
            {"k", ENGRAM_PARAM_COUNT, "N", "the most messages to recall, and the most passages"},
            ENGRAM_SEARCH_PARAMS,
            {"reread", ENGRAM_PARAM_FLAG, NULL, "evaluate what is recalled, and not restore it"},
            ENGRAM_ANSWER_PARAMS,
            ENGRAM_UPSTREAM_PARAMS,
            {0},
        },
    .served_params =
        (const engram_param[]){{"message", ENGRAM_PARAM_TEXT, "TEXT", "what the user says"}, {0}},
    .traits = ENGRAM_WRITES | ENGRAM_LEAVES_UNREAD | ENGRAM_RUNS_MODEL,
    .record = "Answer",
    .configure = engram_configure_upstream,
    .run = run_chat,
};
