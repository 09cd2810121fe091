/* check, and backup, which checks its copy. */
#include "memory/check.h"

#include "memory/hosting.h"
#include "ops/call.h"

static const char *const parts[ENGRAM_N_CHECKS] = {"catalogue", "text", "words", "keys",
                                                   "prefixes",  "warm", "cold"};

static json_t *json_findings(const engram_findings *findings)
{
    json_t *record = json_object();
    for (size_t i = 0; i < ENGRAM_N_CHECKS; i++)
        record = engram_json_merge(record, json_pack("{s{sI sI sI}}", parts[i], "checked",
                                                     (json_int_t)findings[i].n_checked, "damaged",
                                                     (json_int_t)findings[i].n_damaged, "mended",
                                                     (json_int_t)findings[i].n_mended));
    return record;
}

static bool is_left(const engram_findings *findings, engram_check_part part)
{
    return findings[part].n_damaged > findings[part].n_mended;
}

static engram_status judge(const engram_findings *findings, bool repair, engram_error *err)
{
    if (is_left(findings, ENGRAM_CHECK_TEXT))
        return engram_fail(err, ENGRAM_ERR_CORRUPT,
                           "some documents are damaged: %sadd them again, or go back to a backup",
                           repair ? "" : "run `check --repair`, and then ");
    if (repair && is_left(findings, ENGRAM_CHECK_CATALOGUE))
        return engram_fail(
            err, ENGRAM_ERR_CORRUPT,
            "the catalogue cannot be mended: `engram copy` a new one, or go back to a backup");
    for (engram_check_part part = 0; part < ENGRAM_N_CHECKS; part++)
        if (is_left(findings, part))
            return engram_fail(err, ENGRAM_ERR_CORRUPT,
                               "the store is damaged; `check --repair` mends it");
    return ENGRAM_OK;
}

static engram_status run_check(const engram_call *call, engram_error *err)
{
    engram_findings findings[ENGRAM_N_CHECKS] = {0};
    bool repair = engram_arg_flag(call, "repair");
    engram_status st = engram_check(call->memory, repair, findings, err);
    if (st == ENGRAM_OK) st = engram_emit(call, json_findings(findings), err);
    if (st == ENGRAM_OK) st = judge(findings, repair, err);
    bool has_unread = findings[ENGRAM_CHECK_KEYS].n_mended > 0 && engram_call_reads(call);
    return st == ENGRAM_OK && has_unread ? engram_read_stored(call, NULL, err) : st;
}

const engram_op engram_op_check = {
    .name = "check",
    .summary = "Look for damage anywhere in the store",
    .details = "Compares the text with its digests, the indexes with the text, and all search keys "
               "and KV\n"
               "with their checksums, fetching what is cold. --repair makes indexes and search "
               "keys again\n"
               "from the text. It drops damaged KV, which is made again when it is next needed.",
    .example = "check --repair",
    .is_watched = true,
    .params =
        (const engram_param[]){
            {"repair", ENGRAM_PARAM_FLAG, NULL, "mend what is damaged or missing"},
            {"no-read", ENGRAM_PARAM_FLAG, NULL,
             "leave search keys to a later `read`; this needs no model"},
            {0},
        },
    .run = run_check,
};

static engram_status check_copy(const engram_call *call, const char *place, engram_error *err)
{
    engram_findings findings[ENGRAM_N_CHECKS] = {0};
    engram *copy = NULL;
    engram_status st = engram_open_beside(call->memory, place, &copy, err);
    if (st == ENGRAM_OK) st = engram_check(copy, true, findings, err);
    engram_close(copy);
    if (st != ENGRAM_OK || !is_left(findings, ENGRAM_CHECK_TEXT)) return st;
    return engram_fail(err, ENGRAM_ERR_CORRUPT,
                       "the backup was made, but some documents are damaged: keep your older ones");
}

static engram_status run_backup(const engram_call *call, engram_error *err)
{
    engram_status st = engram_op_copy.run(call, err);
    return st == ENGRAM_OK ? check_copy(call, engram_arg_text(call, "destination"), err) : st;
}

static engram_status leave_out_kv(const engram_call *call, engram_options *options,
                                  engram_buffer *kept, engram_error *err)
{
    (void)kept, (void)err;
    options->keep_no_kv = engram_arg_flag(call, "no-kv");
    return ENGRAM_OK;
}

const engram_op engram_op_backup = {
    .name = "backup",
    .summary = "Copy the store, even while it is in use, and check the copy",
    .details =
        "The backup is a store of its own, as this one was at one moment. To go back to it, give\n"
        "it as --store, or put it in this one's place. It never replaces an earlier backup.",
    .example = "backup /mnt/backups/engram-monday --no-kv",
    .operands = {{"destination", ENGRAM_PARAM_TEXT, "DIR|URL"}},
    .is_watched = true,
    .params =
        (const engram_param[]){{"no-kv", ENGRAM_PARAM_FLAG, NULL,
                                "leave out the KV, which is most of it, and can be made again"},
                               {0}},
    .configure = leave_out_kv,
    .run = run_backup,
};
