/* feedback. */
#include "ops/call.h"

#include <string.h>

static const char *const verdicts[] = {"clear", "right", "wrong"}; /* as engram_verdict has them */

static engram_status check_feedback(const json_t *args, engram_error *err)
{
    size_t n = json_object_get(args, "verdict") != NULL;
    for (size_t i = 0; i < ENGRAM_COUNT(verdicts); i++)
        n += json_is_true(json_object_get(args, verdicts[i]));
    if (n == 1) return ENGRAM_OK;
    return engram_fail(err, ENGRAM_ERR_INVALID, "give one of --right, --wrong and --clear");
}

static bool take_names(const engram_document *document, void *names)
{
    *(json_t **)names = json_pack("{ss ss}", "id", document->id, "space", document->space);
    return false;
}

static engram_status run_feedback(const engram_call *call, engram_error *err)
{
    const char *question = engram_arg_text(call, "question");
    const char *id = engram_arg_text(call, "document"), *named = engram_arg_text(call, "verdict");
    engram_verdict verdict = ENGRAM_VERDICT_NONE;
    for (size_t i = 0; i < ENGRAM_COUNT(verdicts); i++)
        if (named ? strcmp(named, verdicts[i]) == 0 : engram_arg_flag(call, verdicts[i]))
            verdict = (engram_verdict)i;

    const char *space = engram_arg_text(call, "space");
    json_t *names = NULL; /* as the store has them, since a file may be given by any path */
    engram_status st = engram_show(call->memory, id, space, take_names, &names, err);
    if (st == ENGRAM_OK) st = engram_feedback(call->memory, question, id, space, verdict, err);
    if (st != ENGRAM_OK) {
        json_decref(names);
        return st;
    }
    json_t *record =
        json_pack("{ss ss?}", "question", question, "verdict", verdict ? verdicts[verdict] : NULL);
    return engram_emit(call, engram_json_merge(record, names), err);
}

const engram_op engram_op_feedback = {
    .name = "feedback",
    .summary = "Mark a document as the right or the wrong answer to a question",
    .details = "From then on the document comes first, or is left out, for that question and for\n"
               "close paraphrases of it. Other questions are not affected. This needs no model.",
    .example = "feedback \"When does the ferry leave?\" old-timetable.md --wrong",
    .operands = {{"question", ENGRAM_PARAM_TEXT, "QUESTION"},
                 {"document", ENGRAM_PARAM_TEXT, "DOCUMENT"}},
    .params =
        (const engram_param[]){
            {"right", ENGRAM_PARAM_FLAG, NULL, "it answers the question"},
            {"wrong", ENGRAM_PARAM_FLAG, NULL, "it does not"},
            {"clear", ENGRAM_PARAM_FLAG, NULL, "take back what was said"},
            {"space", ENGRAM_PARAM_TEXT, "NAME", "the document's space, if several have it"},
            {0},
        },
    .served_params =
        (const engram_param[]){
            {"verdict", ENGRAM_PARAM_CHOICE, "right|wrong|clear",
             "whether the document answers the question; clear takes back what was said"},
            {0},
        },
    .traits = ENGRAM_WRITES,
    .record = "Verdict",
    .check = check_feedback,
    .run = run_feedback,
};
