/* engram_feedback(). */
#include "memory/lookup.h"
#include "memory/search.h"
#include "store/verdicts.h"

typedef struct {
    engram_store *store;
    engram_buffer question;
    engram_verdict verdict;
    int64_t document;
    bool judged;          /* for this very question */
    engram_buffer others; /* the other questions that the document has verdicts for */
} remark;

static engram_status note_verdict(int64_t document, const char *question, bool is_right, void *user,
                                  engram_error *err)
{
    (void)is_right;
    remark *r = user;
    if (document != r->document) return ENGRAM_OK;
    if (strcmp(question, r->question.data) == 0)
        r->judged = true;
    else
        engram_buffer_printf(&r->others, "%s\"%s\"", r->others.size ? ", " : ", only for ",
                             question);
    return engram_buffer_status(&r->others, err);
}

/* A verdict in other words may well go on applying, and nothing else tells the user what they were.
 */
static engram_status check_clearable(remark *r, const char *name, engram_error *err)
{
    engram_status st = engram_store_each_verdict(r->store, note_verdict, r, err);
    if (st != ENGRAM_OK || r->judged) return st;
    return engram_fail(err, ENGRAM_ERR_NOT_FOUND, "%s has no verdict for those very words%s", name,
                       engram_buffer_text(&r->others));
}

static engram_status record(const engram_stored_document *document, void *user, engram_error *err)
{
    remark *r = user;
    engram_status st = ENGRAM_OK;
    r->document = document->id;
    if (r->verdict == ENGRAM_VERDICT_NONE)
        st = check_clearable(r, document->name, err);
    else if (document->n_passages == 0)
        st = engram_fail(err, ENGRAM_ERR_INVALID,
                         "%s has no text here, so no search finds it: only its fingerprints were "
                         "imported",
                         document->name);
    if (st != ENGRAM_OK) return st;
    return engram_store_put_verdict(r->store, document->id, r->question.data, r->verdict, err);
}

engram_status engram_feedback(engram *memory, const char *question, const char *id,
                              const char *space, engram_verdict verdict, engram_error *err)
{
    remark r = {.verdict = verdict};
    engram_status st = engram_enter(memory, err);
    if (st == ENGRAM_OK && (unsigned)verdict > ENGRAM_VERDICT_WRONG)
        st = engram_fail(err, ENGRAM_ERR_UNSUPPORTED, "there is no verdict %u", verdict);
    if (st == ENGRAM_OK) st = engram_clean_query(memory, question, &r.question, err);
    if (st == ENGRAM_OK) st = engram_need_store(memory, false, err);
    r.store = memory->store;
    if (st == ENGRAM_OK) st = engram_store_begin(r.store, ENGRAM_TO_WRITE, err);
    if (st == ENGRAM_OK)
        st = engram_store_end(r.store, engram_look_up(memory, id, space, false, record, &r, err),
                              err);
    engram_buffer_free(&r.question);
    engram_buffer_free(&r.others);
    return engram_leave(memory, st, NULL);
}
