/* remember. */
#include "base/clock.h"
#include "base/digest.h"
#include "base/duration.h"
#include "base/moment.h"
#include "memory/hosting.h"
#include "ops/call.h"
#include "text/decode.h"
#include "text/json.h"

#include <stdio.h>
#include <string.h>

static engram_status parse_expiry(const char *text, int64_t *out, engram_error *err)
{
    int64_t us = INT64_MAX;
    if (text && engram_moment_parse(text, out)) {
        if (*out < 1) *out = 1; /* 0 is never */
        return ENGRAM_OK;
    }
    if (text && engram_duration_parse(text, &us, NULL) != ENGRAM_OK)
        return engram_fail(err, ENGRAM_ERR_INVALID,
                           "expires takes a time such as 12h or 30d, or a date such as 2030-01-31 "
                           "or 2030-01-31T09:30:00Z, not \"%.100s\"",
                           text);
    *out = us == INT64_MAX ? 0 : engram_epoch_us() / 1000000 + us / 1000000;
    return ENGRAM_OK;
}

static engram_status check_remember(const json_t *args, engram_error *err)
{
    return parse_expiry(json_string_value(json_object_get(args, "expires")), &(int64_t){0}, err);
}

typedef struct {
    char text[sizeof "memory-" + 12];
} made_up_id;

/* The same memory gets the same id, so a call that is repeated stores nothing twice. */
static made_up_id make_up_id(const char *text, const engram_add_options *options)
{
    const char *parts[] = {options->title, options->metadata};
    engram_digest digest = engram_digest_of(text, strlen(text));
    for (size_t i = 0; i < ENGRAM_COUNT(parts); i++)
        digest = engram_digest_chain(&digest, parts[i], parts[i] ? strlen(parts[i]) : 0);
    made_up_id id;
    engram_hex hex = engram_digest_hex(&digest);
    snprintf(id.text, sizeof id.text, "memory-%.12s", hex.text);
    return id;
}

/* A model may have the year wrong, or take "6m" for months, so it is shown what it has said. */
static json_t *spell_expiry(const engram_call *call, int64_t time)
{
    char text[sizeof "1000000-01-31T00:00:00Z"];
    struct tm parts;
    if (time == 0 || !gmtime_r(&(time_t){time}, &parts) ||
        !strftime(text, sizeof text, "%FT%TZ", &parts))
        return NULL;
    if (time <= engram_epoch_us() / 1000000)
        engram_warn(call->observer, "%s has passed, so no search will find this text", text);
    return json_string(text);
}

static engram_status store(const engram_call *call, const char *text,
                           const engram_add_options *options, engram_error *err)
{
    const char *id = engram_arg_text(call, "id");
    made_up_id made_up = make_up_id(text, options);
    if (!id) id = made_up.text;
    engram_tally tally = {.size = sizeof tally};
    engram_status st =
        engram_add_attached(call->memory, id, text, call->attachment, options, &tally, err);
    if (st != ENGRAM_OK) return st;

    const char *status = tally.n_updated > 0 ? "updated" : "unchanged";
    st = engram_emit(call,
                     json_pack("{ss ss ss so*}", "id", id, "space",
                               options->space ? options->space : "default", "status",
                               tally.n_added > 0 ? "added" : status, "expires",
                               spell_expiry(call, options->expires)),
                     err);
    return st == ENGRAM_OK && engram_call_reads(call) ? engram_read_stored(call, NULL, err) : st;
}

static engram_status read_input(const engram_call *call, engram_buffer *text, engram_error *err)
{
    uint64_t limit = call->options->max_document_bytes;
    engram_buffer bytes = {0};
    engram_status st = engram_call_read(
        call, "-", limit ? (size_t)limit : ENGRAM_DEFAULT_MAX_DOCUMENT, &bytes, err);
    if (st == ENGRAM_OK) st = engram_text_decode(engram_buffer_text(&bytes), bytes.size, text, err);
    engram_buffer_free(&bytes);
    return st;
}

static engram_status run_remember(const engram_call *call, engram_error *err)
{
    json_t *given = json_object_get(call->args, "metadata");
    engram_buffer metadata = {0}, input = {0};
    if (given) engram_json_put(&metadata, given);
    engram_add_options options = {.size = sizeof options,
                                  .space = engram_arg_text(call, "space"),
                                  .title = engram_arg_text(call, "title"),
                                  .metadata = metadata.data,
                                  .supersedes = engram_arg_text(call, "supersedes")};
    engram_status st = engram_buffer_status(&metadata, err);
    if (st == ENGRAM_OK) st = parse_expiry(engram_arg_text(call, "expires"), &options.expires, err);
    const char *text = engram_arg_text(call, "text");
    if (st == ENGRAM_OK && !call->is_served && strcmp(text, "-") == 0) {
        st = read_input(call, &input, err);
        text = engram_buffer_text(&input);
    }
    if (st == ENGRAM_OK) st = store(call, text, &options, err);
    engram_buffer_free(&input);
    engram_buffer_free(&metadata);
    return st;
}

const engram_op engram_op_remember = {
    .name = "remember",
    .summary = "Store one text, and print its id",
    .details =
        "The text is kept word for word. One that has been superseded or has expired is left out\n"
        "of searches and answers, but `show` still prints it, until you forget it.",
    .example = "remember \"The boiler was serviced in May.\" --expires 1y",
    .operands = {{"text", ENGRAM_PARAM_TEXT, "TEXT|-"}},
    .params =
        (const engram_param[]){
            {"id", ENGRAM_PARAM_TEXT, "NAME", "replaces any text with it (default: from the text)"},
            {"title", ENGRAM_PARAM_TEXT, "TEXT", "what it is about; searched with the text"},
            {"space", ENGRAM_PARAM_TEXT, "NAME", "the space to add to (default: default)"},
            {"metadata", ENGRAM_PARAM_OBJECT, "JSON",
             "an object, whose fields searches can ask for"},
            {"supersedes", ENGRAM_PARAM_TEXT, "ID",
             "an earlier text in the space, now out of date"},
            {"expires", ENGRAM_PARAM_TEXT, "WHEN",
             "after a time such as 30d, or on a date, in UTC"},
            {"no-read", ENGRAM_PARAM_FLAG, NULL, "store the text only; this needs no model"},
            {0},
        },
    .is_watched = true,
    .traits = ENGRAM_WRITES | ENGRAM_LEAVES_UNREAD,
    .record = "Remembered",
    .check = check_remember,
    .run = run_remember,
};
