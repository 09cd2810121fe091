#include "store/verdicts.h"

#include "base/clock.h"
#include "store/schema.h"
#include "store/sql.h"

engram_status engram_store_put_verdict(engram_store *store, int64_t document, const char *question,
                                       engram_verdict verdict, engram_error *err)
{
    static const char *const steps[] = {
        "DELETE FROM verdicts WHERE document = ?1 AND question = ?2",
        "INSERT INTO verdicts(document, question, is_right, time) VALUES(?1, ?2, ?3, ?4)",
    };
    engram_status st = engram_schema_check_current(store, err);
    if (st != ENGRAM_OK) return st;
    return engram_sql_run_all(store, steps, verdict == ENGRAM_VERDICT_NONE ? 1 : 2,
                              SQL_ARGS(sql_int(document), sql_text(question),
                                       sql_int(verdict == ENGRAM_VERDICT_RIGHT),
                                       sql_int(engram_epoch_us() / 1000000)),
                              err);
}

engram_status engram_store_each_verdict(engram_store *store, engram_verdict_fn *visit, void *user,
                                        engram_error *err)
{
    engram_status st = ENGRAM_OK;
    sql_rows rows = engram_sql_query(
        store, "SELECT document, question, is_right FROM verdicts ORDER BY id", NULL);
    while (st == ENGRAM_OK && engram_sql_next(&rows))
        st = visit(sql_column_int(&rows, 0), sql_column_text(&rows, 1),
                   sql_column_int(&rows, 2) != 0, user, err);
    return engram_sql_end(&rows, st, err);
}
