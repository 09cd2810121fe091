#include "memory/cool.h"

#include "base/clock.h"
#include "base/number.h"
#include "memory/chill.h"
#include "memory/handle.h"
#include "memory/purge.h"

enum { BLOCKS_PER_PURGE = 32 }; /* and so the most by which a cold store passes its budget */

typedef struct {
    engram *memory;
    const engram_tiers *tiers;
    engram_pace pace;
    engram_chiller chiller;
    engram_site *site;
    int64_t stale_before;
    uint64_t n_bytes_coming;
    uint64_t n_bytes_done, n_bytes_due; /* the second is 0 unless progress is to be shown */

    engram_warm_block block; /* in hand */
    engram_cold_object object;
} job;

/* Passages may fill what prefixes leave of the budget, and are owed half. The last eighth of that
 * is kept clear, since KV that the budget itself has to evict is lost. */
static engram_status count_excess(const job *j, uint64_t *out, engram_error *err)
{
    uint64_t passages = 0, prefixes = 0, budget = j->tiers->kv_budget;
    engram_status st = engram_store_warm_bytes(j->memory->store, &passages, &prefixes, err);
    uint64_t room = budget - (prefixes < budget / 2 ? prefixes : budget / 2);
    room -= room / 8;
    passages += j->n_bytes_coming;
    *out = passages > room ? passages - room : 0;
    return st;
}

static engram_status take_next(job *j, bool *found, engram_error *err)
{
    uint64_t excess = 0;
    engram_status st = engram_poll(&j->memory->observer, err);
    if (st == ENGRAM_OK) st = count_excess(j, &excess, err);
    if (st != ENGRAM_OK) return st;
    return engram_store_stalest(j->memory->store, excess ? INT64_MAX : j->stale_before, &j->block,
                                found, err);
}

static engram_status announce(job *j, const engram_chilled *chilled, bool *wanted,
                              engram_error *err)
{
    engram_store *store = j->memory->store;
    j->object = (engram_cold_object){
        .n_bytes = chilled->size, .key = j->block.key, .passage = j->block.passage};
    engram_status st = engram_site_new_name(j->memory, j->site, &j->object.name, err);
    if (st == ENGRAM_OK) st = engram_store_begin(store, ENGRAM_TO_WRITE, err);
    if (st != ENGRAM_OK) return st;
    st = engram_cold_announce(store, &j->block, j->site->place, &j->object, wanted, err);
    if (st == ENGRAM_OK && chilled->codec)
        st = engram_coding_keep(chilled->engine, chilled->codec, err);
    return engram_store_end(store, st, err);
}

static engram_status upload(job *j, const engram_chilled *chilled, bool *stored, engram_error *err)
{
    engram_status st = announce(j, chilled, stored, err);
    if (st != ENGRAM_OK || !*stored) return st;
    return engram_site_upload(j->memory, j->site, &j->object, chilled->bytes, stored, err);
}

/* A transaction of its own, since no rollback would bring the file back. */
static engram_status drop_warm(job *j, bool is_cold, uint64_t n_uploaded, engram_error *err)
{
    engram_store *store = j->memory->store;
    uint64_t n_freed = 0;
    engram_status st = engram_store_begin(store, ENGRAM_TO_WRITE, err);
    if (st != ENGRAM_OK) return st;
    if (is_cold) st = engram_cold_use(store, &j->object.name, err);
    if (st == ENGRAM_OK) st = engram_store_drop_warm(store, &j->block, &n_freed, err);
    st = engram_store_end(store, st, err);
    if (st != ENGRAM_OK || n_freed == 0) return st;
    j->memory->tally.n_cooled += is_cold;
    if (n_freed > n_uploaded) j->memory->tally.n_bytes_freed += n_freed - n_uploaded;
    return ENGRAM_OK;
}

static engram_status move(job *j, engram_error *err)
{
    engram_buffer place = {0};
    engram_status st = engram_cold_find(j->memory->store, &j->block.passage, &j->block.key,
                                        &j->object, &place, err);
    bool stored = strcmp(engram_buffer_text(&place), j->site->place) == 0;
    engram_buffer_free(&place);
    if (st != ENGRAM_OK) return st;
    if (stored) return drop_warm(j, true, 0, err);

    engram_chilled chilled = {0};
    st = engram_chill(&j->chiller, &j->block, &chilled, err);
    if (st == ENGRAM_OK && chilled.bytes) st = upload(j, &chilled, &stored, err);
    if (st == ENGRAM_OK && (stored || !chilled.bytes))
        st = drop_warm(j, stored, stored ? chilled.size : 0, err);
    engram_chilled_free(&chilled);
    return st;
}

/* What was due is only an estimate, so the end is reported apart. */
static void report(const job *j, bool finished)
{
    uint64_t total = finished ? j->n_bytes_done : engram_max(j->n_bytes_due, j->n_bytes_done + 1);
    if (j->n_bytes_due > 0)
        engram_progress(&j->memory->observer, "cooling", "bytes", j->n_bytes_done, total);
}

static engram_status move_some(job *j, size_t max_blocks, engram_error *err)
{
    bool found = true;
    engram_status st =
        engram_need_site(j->memory, j->tiers->place, ENGRAM_TO_CHANGE, j->pace, &j->site, err);
    for (size_t n = 1; st == ENGRAM_OK && found && engram_site_is_up(j->site); n++) {
        report(j, false);
        st = move(j, err);
        if (st != ENGRAM_OK || n == max_blocks) break;
        if (engram_site_is_up(j->site)) j->n_bytes_done += j->block.n_bytes;
        if (n % BLOCKS_PER_PURGE == 0) st = engram_purge_due(j->memory, j->tiers, j->pace, err);
        if (st == ENGRAM_OK) st = take_next(j, &found, err);
    }
    if (st == ENGRAM_OK) report(j, true);
    return st == ENGRAM_OK ? engram_purge_due(j->memory, j->tiers, j->pace, err) : st;
}

/* Purging comes first too, since a place that is full takes nothing until then. */
static engram_status cool(job *j, size_t max_blocks, engram_error *err)
{
    bool due = false;
    engram_status st = engram_purge_due(j->memory, j->tiers, j->pace, err);
    if (st == ENGRAM_OK && *j->tiers->place) st = take_next(j, &due, err);
    return st == ENGRAM_OK && due ? move_some(j, max_blocks, err) : st;
}

/* For a caller who has other work, to whom an outage is only a warning. */
static engram_status cool_in_passing(job j, size_t max_blocks, bool by_age, engram_error *err)
{
    engram_tiers tiers;
    engram_status st = engram_get_tiers(j.memory, &tiers, err);
    j.tiers = &tiers;
    j.stale_before = by_age ? engram_epoch_us() - tiers.warm_us : INT64_MIN;
    if (st == ENGRAM_OK) st = cool(&j, max_blocks, err);
    engram_sites_warn(j.memory, "until it is back, no KV goes cold");
    engram_tier_settings_free(&tiers.settings);
    return st;
}

engram_status engram_cool(engram *memory, size_t max_blocks, engram_error *err)
{
    job j = {memory, .pace = ENGRAM_HURRIED, .chiller = {memory}};
    return cool_in_passing(j, max_blocks, true, err);
}

engram_status engram_cool_for(engram *memory, uint64_t n_bytes, engram_error *err)
{
    engram_pace pace = memory->space_to_read ? ENGRAM_HURRIED : ENGRAM_PATIENT; /* in a chat */
    job j = {memory, .pace = pace, .chiller = {memory}, .n_bytes_coming = n_bytes};
    return cool_in_passing(j, SIZE_MAX, false, err);
}

engram_status engram_cool_all(engram *memory, const engram_tiers *tiers, engram_error *err)
{
    job j = {memory,
             tiers,
             ENGRAM_PATIENT,
             {memory},
             .stale_before = engram_epoch_us() - tiers->warm_us};
    uint64_t stale = 0, excess = 0;
    engram_status st = *tiers->place ? engram_purge_strays(memory, tiers->place, err) : ENGRAM_OK;
    if (st == ENGRAM_OK) st = engram_store_stale_bytes(memory->store, j.stale_before, &stale, err);
    if (st == ENGRAM_OK) st = count_excess(&j, &excess, err);
    j.n_bytes_due = engram_max(stale, excess);
    return st == ENGRAM_OK ? cool(&j, SIZE_MAX, err) : st;
}
