/* similar. */
#include "ops/call.h"

typedef struct {
    const engram_call *call;
    engram_error *err;
    engram_status status;
    size_t n_sent;
} sender;

static json_t *json_neighbours(const engram_neighbour *const *neighbours, size_t n)
{
    json_t *list = json_array();
    for (size_t i = 0; list && i < n; i++) {
        const engram_neighbour *d = neighbours[i];
        json_t *item = json_pack("{ss ss ss sf sb sb}", "id", d->id, "space", d->space, "title",
                                 d->title, "score", engram_tidy(d->score), "imported", d->imported,
                                 "bridged", d->bridged);
        list = engram_json_append(list, item);
    }
    return list;
}

static bool send_neighbours(const engram_neighbour *const *neighbours, size_t n, void *user)
{
    sender *s = user;
    const char *key = engram_arg_flag(s->call, "duplicates") ? "duplicates" : "similar";
    s->status =
        engram_emit(s->call, json_pack("{so}", key, json_neighbours(neighbours, n)), s->err);
    s->n_sent++;
    return s->status == ENGRAM_OK;
}

static engram_status check_similar(const json_t *args, engram_error *err)
{
    const json_t *threshold = json_object_get(args, "threshold");
    if (!threshold || (json_number_value(threshold) > 0 && json_number_value(threshold) <= 1))
        return ENGRAM_OK;
    return engram_fail(err, ENGRAM_ERR_INVALID, "--threshold takes a number above 0, and up to 1");
}

static engram_status run_similar(const engram_call *call, engram_error *err)
{
    engram_similar_options options = {
        .size = sizeof options,
        .space = engram_arg_text(call, "space"),
        .from = engram_arg_text(call, "from"),
        .k = engram_arg_count(call, "k"),
        .threshold = (float)json_number_value(json_object_get(call->args, "threshold")),
    };
    sender s = {call, err, ENGRAM_OK};
    const char *id = engram_arg_text(call, "document");
    engram_status st = id ? engram_similar(call->memory, id, &options, send_neighbours, &s, err)
                          : engram_duplicates(call->memory, &options, send_neighbours, &s, err);
    if (st == ENGRAM_OK && s.n_sent == 0) send_neighbours(NULL, 0, &s);
    return st == ENGRAM_OK ? s.status : st;
}

const engram_op engram_op_similar = {
    .name = "similar",
    .summary = "Find the documents that are like one, or that are duplicates",
    .details =
        "Compares fingerprints, which needs no model. A copy scores 1, and an unrelated\n"
        "document about 0. With a --model that has not read the store, that model takes\n"
        "DOCUMENT's fingerprints, and a bridge maps them to the store's. Across a bridge, a\n"
        "copy scores about 0.6.",
    .example = "similar notes/ferry.md -k 3",
    .operands = {{"document", ENGRAM_PARAM_TEXT, "DOCUMENT", NULL, "duplicates"}},
    .params =
        (const engram_param[]){
            {"duplicates", ENGRAM_PARAM_FLAG, NULL, "group all documents that are nearly the same"},
            {"k", ENGRAM_PARAM_COUNT, "N", "the most documents (default: 10)", "duplicates"},
            {"threshold", ENGRAM_PARAM_NUMBER, "SCORE", "the least score (for duplicates: 0.9)"},
            {"space", ENGRAM_PARAM_TEXT, "NAME", "look only in this space"},
            {"from", ENGRAM_PARAM_TEXT, "NAME", "DOCUMENT's space, if several have it",
             "duplicates"},
            {0},
        },
    .check = check_similar,
    .run = run_similar,
};
