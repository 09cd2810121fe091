/* list, show and forget, and a document's attachment. */
#include "base/number.h"
#include "base/utf8.h"
#include "memory/erase.h"
#include "memory/hosting.h"
#include "ops/call.h"

#include <string.h>

typedef struct {
    const engram_call *call;
    engram_error *err;
    engram_status status;
    uint64_t n_listed;
} sender;

static json_t *list_origins(const engram_document *d)
{
    json_t *list = d->n_origins > 0 ? json_array() : NULL;
    for (size_t i = 0; i < d->n_origins; i++)
        json_array_append_new(list, engram_json_path(d->origins[i]));
    return list;
}

static json_t *json_document(const engram_document *d)
{
    return json_pack("{ss ss ss so sI sI sI so*}", "id", d->id, "space", d->space, "title",
                     d->title, "metadata", engram_json_metadata(d->metadata), "bytes",
                     (json_int_t)d->n_bytes, "passages", (json_int_t)d->n_passages, "modified",
                     (json_int_t)d->modified, "origins", list_origins(d));
}

static bool send_listed(const engram_document *d, void *user)
{
    sender *s = user;
    uint64_t offset = engram_arg_count(s->call, "offset"),
             limit = engram_arg_count(s->call, "limit");
    if (s->n_listed++ >= offset) s->status = engram_emit(s->call, json_document(d), s->err);
    return s->status == ENGRAM_OK && (limit == 0 || s->n_listed < offset + limit);
}

static engram_status run_list(const engram_call *call, engram_error *err)
{
    sender s = {call, err, ENGRAM_OK};
    engram_status st =
        engram_list(call->memory, engram_arg_text(call, "space"), send_listed, &s, err);
    return st == ENGRAM_OK ? s.status : st;
}

const engram_op engram_op_list = {
    .name = "list",
    .summary = "List the stored documents",
    .details = "Shows each document's space, size, number of passages and id. The messages of a\n"
               "conversation are listed only with --space chat:NAME.",
    .example = "list --space work",
    .params =
        (const engram_param[]){{"space", ENGRAM_PARAM_TEXT, "NAME", "list only this space"}, {0}},
    .served_params =
        (const engram_param[]){
            {"offset", ENGRAM_PARAM_WHOLE, "N", "how many documents to pass over"},
            {"limit", ENGRAM_PARAM_COUNT, "N", "the most documents to list"},
            {0},
        },
    .record = "Document",
    .run = run_list,
};

#define WHICH_SPACE                                                                                \
    {                                                                                              \
        "space", ENGRAM_PARAM_TEXT, "NAME", "which space, if the document is in several"           \
    }

static size_t find_start(const engram_call *call, const char *text, size_t size)
{
    const char *start = text;
    for (uint32_t line = engram_arg_count(call, "line"); line > 1 && *start != '\0'; line--) {
        start += strcspn(start, "\n");
        start += *start == '\n';
    }
    size_t offset = (size_t)(start - text) + engram_arg_count(call, "offset");
    return engram_utf8_whole(text, engram_min(offset, size));
}

static bool send_document(const engram_document *d, void *user)
{
    enum { LONGEST_CHARACTER = 4 };
    sender *s = user;
    size_t size = strlen(d->text), start = find_start(s->call, d->text, size), n = size - start;
    size_t limit = engram_arg_count(s->call, "limit");
    if (limit > 0)
        n = engram_utf8_whole(d->text + start, engram_min(n, engram_max(limit, LONGEST_CHARACTER)));
    json_t *next = start + n < size ? json_integer((json_int_t)start + (json_int_t)n) : NULL;
    s->status = engram_emit(
        s->call,
        engram_json_merge(json_document(d),
                          json_pack("{ss% so*}", "text", d->text + start, n, "next_offset", next)),
        s->err);
    return s->status == ENGRAM_OK;
}

static engram_status run_show(const engram_call *call, engram_error *err)
{
    sender s = {call, err, ENGRAM_OK};
    engram_status st = engram_show(call->memory, engram_arg_text(call, "document"),
                                   engram_arg_text(call, "space"), send_document, &s, err);
    return st == ENGRAM_OK ? s.status : st;
}

const engram_op engram_op_show = {
    .name = "show",
    .summary = "Print a stored document",
    .details = "DOCUMENT is an id, or any path to a file that was added. The file need not exist.",
    .example = "show notes/ferry.md",
    .operands = {{"document", ENGRAM_PARAM_TEXT, "DOCUMENT"}},
    .params = (const engram_param[]){WHICH_SPACE, {0}},
    .served_params =
        (const engram_param[]){
            {"line", ENGRAM_PARAM_COUNT, "N", "the line to start at, such as the first of a hit"},
            {"offset", ENGRAM_PARAM_WHOLE, "N",
             "bytes to pass over: next_offset, without line, goes on"},
            {"limit", ENGRAM_PARAM_COUNT, "N", "the most bytes of text"},
            {0},
        },
    .record = "Document",
    .run = run_show,
};

static engram_status run_attachment(const engram_call *call, engram_error *err)
{
    return engram_get_attached(call->memory, engram_arg_text(call, "document"),
                               engram_arg_text(call, "space"), call->attachment, err);
}

const engram_op engram_op_attachment = {
    .name = "attachment",
    .summary = "Fetch the file that is kept with a document",
    .operands = {{"document", ENGRAM_PARAM_TEXT, "DOCUMENT"}},
    .params = (const engram_param[]){WHICH_SPACE, {0}},
    .run = run_attachment,
};

static engram_status check_forget(const json_t *args, engram_error *err)
{
    bool is_named = json_object_get(args, "document") || json_object_get(args, "origin");
    if (is_named == !json_object_get(args, "prompts")) return ENGRAM_OK;
    return engram_fail(err, ENGRAM_ERR_INVALID,
                       is_named ? "--prompts must be given by itself" : "forget needs DOCUMENT");
}

static engram_status run_forget(const engram_call *call, engram_error *err)
{
    engram_tally tally = {.size = sizeof tally};
    const char *origin = engram_arg_text(call, "origin"), *space = engram_arg_text(call, "space");
    engram_status st = ENGRAM_OK;
    if (engram_arg_flag(call, "prompts"))
        st = engram_forget_prompts(call->memory, &tally, err);
    else if (origin)
        st = engram_forget_origin(call->memory, origin, space, &tally, err);
    else
        st = engram_forget(call->memory, engram_arg_text(call, "document"), space, &tally, err);
    return st == ENGRAM_OK ? engram_emit(call, engram_json_tally(&tally), err) : st;
}

const engram_op engram_op_forget = {
    .name = "forget",
    .summary = "Erase a document, and all that was made from it",
    .details =
        "DOCUMENT is an id, or the path of a file or folder, which stands for everything that\n"
        "came from it. Your own files are not touched. With --origin, a document that also\n"
        "came from elsewhere stays.",
    .example = "forget ~/notes/drafts",
    .operands = {{"document", ENGRAM_PARAM_TEXT, "DOCUMENT", NULL, "origin"}},
    .params =
        (const engram_param[]){
            {"origin", ENGRAM_PARAM_TEXT, "FILE|URL", "undo what was imported from there"},
            {"prompts", ENGRAM_PARAM_FLAG, NULL,
             "remove all the KV that `engram proxy` has stored"},
            WHICH_SPACE,
            {0},
        },
    .traits = ENGRAM_WRITES,
    .record = "Tally",
    .operand_optional = true,
    .check = check_forget,
    .run = run_forget,
};
