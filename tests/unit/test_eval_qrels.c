#include "support.h"

#include "eval/qrels.h"

#include <string.h>

/* `want` has "query|document|grade " for each judgement. */
static void expect(const char *text, const char *want)
{
    json_t *qrels = NULL;
    engram_buffer got = {0};
    assert_ok(engram_qrels_parse(text, strlen(text), &qrels, &test_error));
    for (void *q = json_object_iter(qrels); q; q = json_object_iter_next(qrels, q)) {
        json_t *judged = json_object_iter_value(q);
        for (void *d = json_object_iter(judged); d; d = json_object_iter_next(judged, d))
            engram_buffer_printf(&got, "%s|%s|%g ", json_object_iter_key(q),
                                 json_object_iter_key(d),
                                 engram_judgement_grade(json_object_iter_value(d)));
    }
    assert_string_equal(engram_buffer_text(&got), want);
    engram_buffer_free(&got);
    json_decref(qrels);
}

static void every_layout_gives_the_same_judgements(void **state)
{
    (void)state;
    const char *const texts[] = {
        "query-id\tcorpus-id\tscore\n1\ta\t2\n1\tb\t-1\n",
        "1\ta\t2\n1\tb\t-1",
        "1 0 a 2\n1  Q0\tb  -1 \n",
        "1\t0\ta\t2\n1\t0\tb\t-1\n",
        "1 a 2\n1 b -1\n",
        "1\ta\t2\n1   b   -1\n",
        "\xEF\xBB\xBFQuery ID;Doc ID;Relevance;\r\n1;a;2.0;\r\n;;;\r\n1 ; b ; -1;\r\n",
        "\"1\",\"a\",\"2\"\n\"1\",\"b\",\"-1\"\n",
        ",score,doc_id,query_id,note\n0,2,a,1,good\n1,-1,b,1,\n",
        "qid\tquery\tdocno\tlabel\n1\twhy?\ta\t2\n1\twhy?\tb\t-1\n",
        "# our own\n\nqid\tpid\trel\n1\ta\t2\nqid\tpid\trel\n1\ta\t2\n1\tb\t-1\n",
    };
    for (size_t i = 0; i < ENGRAM_COUNT(texts); i++) expect(texts[i], "1|a|2 1|b|-1 ");
}

static void ids_may_hold_separators_and_quotes(void **state)
{
    (void)state;
    expect("q 1\tmy notes, part 2\t1\n", "q 1|my notes, part 2|1 ");
    expect("7 0 <Paris,_Texas,_USA> 1\n", "7|<Paris,_Texas,_USA>|1 ");
    expect("#1\t\"Heroes\"_(album)\t0.5\n", "#1|\"Heroes\"_(album)|0.5 ");
    expect("1\t\"\"\"Heroes\"\"_(album)\"\t1\n", "1|\"Heroes\"_(album)|1 ");
    expect("1,\"a,b\",1\n", "1|a,b|1 ");
}

static void faults_name_their_line(void **state)
{
    (void)state;
    const char *const cases[][2] = {
        {"", "no judgements"},
        {"query-id\tcorpus-id\tscore\n", "no judgements"},
        {"1\ta\tyes\n1\tb\t1\n", "line 1: expected a query's id"},
        {"1\ta\n", "line 1: expected a query's id"},
        {"1 Q0 a 1 9.5 run\n", "line 1: expected a query's id"},
        {"1\ta\t1\n\n1\tb\n", "line 3: expected 3 columns, found 2"},
        {"1\ta\t1\n1\t0\tb\t1\n", "line 2: expected 3 columns, found 4"},
        {"1\ta\t1\n1\tb\tnan\n", "line 2: expected a grade such as 1, found \"nan\""},
        {"1\ta\t1\n1\tb\t1e99\n", "line 2: expected a grade"},
        {"1\ta\t1\n1\tb\t1,5\n", "line 2: expected a grade"},
        {"1\ta\t1\n1\t\t1\n", "line 2: an id is empty"},
        {"1\ta\t1\n2\ta\t2\n1\ta\t2\n", "line 3: line 1 gave \"a\" another grade"},
    };
    for (size_t i = 0; i < ENGRAM_COUNT(cases); i++) {
        json_t *qrels = NULL;
        assert_fails(engram_qrels_parse(cases[i][0], strlen(cases[i][0]), &qrels, &test_error),
                     ENGRAM_ERR_INVALID, cases[i][1]);
        assert_null(qrels);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_layout_gives_the_same_judgements),
        cmocka_unit_test(ids_may_hold_separators_and_quotes),
        cmocka_unit_test(faults_name_their_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
