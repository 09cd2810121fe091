#include "fuzz.h"

#include "eval/metrics.h"
#include "eval/qrels.h"

/* Whatever grades are accepted, a ranking made of them scores from 0 to 1. */
static void check_query(json_t *judged)
{
    double grades[ENGRAM_DEPTH] = {0}, found[ENGRAM_DEPTH] = {0};
    size_t n = 0;
    bool any = false;
    REQUIRE(json_object_size(judged) > 0);
    for (void *at = json_object_iter(judged); at && n < ENGRAM_DEPTH;
         at = json_object_iter_next(judged, at), n++) {
        const json_t *judgement = json_object_iter_value(at);
        REQUIRE(*json_object_iter_key(at) && engram_judgement_line(judgement) > 0);
        grades[n] = found[n] = engram_judgement_grade(judgement);
        any |= grades[n] > 0;
    }
    if (!any) return;
    engram_quality quality = engram_quality_of(found, grades, n);
    REQUIRE(quality.metrics[ENGRAM_RECALL_10] == 1);
    REQUIRE(quality.metrics[ENGRAM_NDCG_10] > 0 && quality.metrics[ENGRAM_NDCG_10] < 1 + 1e-9);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    json_t *qrels = NULL;
    engram_error err;
    if (engram_qrels_parse(data, size, &qrels, &err) == ENGRAM_OK)
        REQUIRE(json_object_size(qrels) > 0);
    else
        REQUIRE(!qrels && *err.message && err.code != ENGRAM_ERR_NOMEM);
    for (void *at = json_object_iter(qrels); at; at = json_object_iter_next(qrels, at))
        check_query(json_object_iter_value(at));
    json_decref(qrels);
    return 0;
}
