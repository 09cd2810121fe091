#include "store/totals.h"

#include "store/sql.h"

static const char *const names[ENGRAM_N_TOTALS] = {
    "proxy_requests",        "proxy_prompt_tokens", "proxy_reused_tokens",
    "proxy_restored_tokens", "proxy_ms_saved",      "proxy_bytes_written",
};

engram_status engram_store_get_totals(engram_store *store, engram_totals *out, engram_error *err)
{
    engram_status st = ENGRAM_OK;
    for (size_t i = 0; st == ENGRAM_OK && i < ENGRAM_N_TOTALS; i++) {
        int64_t value = 0;
        st = engram_sql_scalar(store, "SELECT" SQL_SETTING("?1"), SQL_ARGS(sql_text(names[i])),
                               &value, err);
        out->of[i] = (uint64_t)value;
    }
    return st;
}

engram_status engram_store_add_totals(engram_store *store, const engram_totals *more,
                                      engram_error *err)
{
    engram_status st = ENGRAM_OK;
    for (size_t i = 0; st == ENGRAM_OK && i < ENGRAM_N_TOTALS; i++)
        if (more->of[i] > 0)
            st = engram_sql_run(store,
                                "INSERT INTO settings VALUES(?1, ?2) ON CONFLICT(name)"
                                " DO UPDATE SET value = CAST(settings.value AS BIGINT) + ?2",
                                SQL_ARGS(sql_text(names[i]), sql_size(more->of[i])), err);
    return st;
}
