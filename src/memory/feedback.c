/* engram_feedback(). */
#include "memory/lookup.h"
#include "memory/search.h"
#include "store/verdicts.h"

typedef struct {
    engram_store *store;
    engram_buffer question;
    engram_verdict verdict;
} remark;

static engram_status record(const engram_stored_document *document, void *user, engram_error *err)
{
    const remark *r = user;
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
    return engram_leave(memory, st, NULL);
}
