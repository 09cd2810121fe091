/* Taking a slot file apart, and storing what is new in it. */
#include "memory/depot_internal.h"

#include "base/clock.h"
#include "base/number.h"
#include "kv/slice.h"
#include "memory/prefix.h"
#include "store/kv.h"

#include <stdlib.h>

enum { N_TURNS_KEPT = 2, N_REPLIES_KEPT = 2 /* to each turn */ };

typedef struct {
    const engram_form *form;
    const engram_deposit *deposit;
    engram_slot slot;
    engram_trail trail;
    engram_buffer bytes; /* of the entry in hand */
    int64_t now;
    uint64_t n_written;
} putting;

/* A part is no use without those before it, so it is dated a little earlier, and is evicted first.
 */
static engram_kv_entry entry_of(const engram_share *part, int64_t now)
{
    size_t position = part->bank == ENGRAM_FULL ? part->first : part->end;
    return (engram_kv_entry){.key = part->key, .time = now - (int64_t)position};
}

static engram_status use(engram_store *store, const engram_share *parts, size_t n, int64_t now,
                         engram_error *err)
{
    engram_status st = ENGRAM_OK;
    for (size_t i = 0; st == ENGRAM_OK && i < n; i++) {
        engram_kv_entry entry = entry_of(&parts[i], now);
        st = engram_store_use_kv(store, &entry, err);
    }
    return st;
}

static engram_status encode(putting *p, const engram_share *part, engram_error *err)
{
    if (part->bank == ENGRAM_WHOLE_FILE) {
        engram_seal_start(&p->bytes, &engram_whole_file_kind, &part->key);
        engram_buffer_put(&p->bytes, p->deposit->file.bytes, p->deposit->file.size);
        return engram_seal_finish(&p->bytes, err);
    }
    const engram_bank *bank = &p->slot.image.banks[part->bank];
    size_t first = part->bank == ENGRAM_FULL ? part->first : bank->first_position;
    return engram_slice_encode(bank, first, part->end, &part->key, &p->bytes, err);
}

/* Stores the KV from `first` up to `end`. A snapshot stands for it all, from 0. */
static engram_status put_part(putting *p, int bank, size_t first, size_t end, engram_branch branch,
                              engram_error *err)
{
    engram_fork fork = engram_trail_fork(&p->trail, bank, end);
    engram_share part = {engram_fork_key(&fork), bank, first, end};
    engram_kv_entry entry = entry_of(&part, p->now);
    entry.maker = p->form->maker;
    entry.cost_ms = (double)(end - first) * p->deposit->ms_per_token;
    branch.key = part.key;
    branch.first = first % ENGRAM_CHUNK_TOKENS;

    engram_error refusal = {0};
    engram_status st = encode(p, &part, err);
    if (st == ENGRAM_OK) st = engram_store_put_kv(p->trail.store, &entry, &p->bytes, &refusal, err);
    if (st != ENGRAM_OK) return st;
    if (refusal.code != ENGRAM_OK) return engram_fail(err, ENGRAM_ERR_FULL, "%s", refusal.message);
    p->n_written += p->bytes.size;
    return engram_store_put_branch(p->trail.store, &fork, &branch, err);
}

static engram_status put_chunk(putting *p, size_t end, engram_error *err)
{
    engram_found found = {0};
    engram_branch broken, slice = {0};
    engram_status st = engram_trail_cover(&p->trail, end, &found, &broken, err);
    while (st == ENGRAM_OK && broken.end > 0) {
        st = engram_store_cut_branch(p->trail.store, &broken.key, err);
        if (st == ENGRAM_OK) st = engram_trail_cover(&p->trail, end, &found, &broken, err);
    }
    const engram_share *last_first = found.parts.data;
    size_t n_parts = engram_n_shares(&found.parts);
    if (n_parts > 0) slice.stem = last_first->key;
    if (st == ENGRAM_OK) st = use(p->trail.store, last_first, n_parts, p->now, err);
    if (st == ENGRAM_OK && found.n_shared < end)
        st = put_part(p, ENGRAM_FULL, found.n_shared, end, slice, err);
    engram_buffer_free(&found.parts);
    return st;
}

static bool precedes_reply(int role)
{
    return role == ENGRAM_TURN || role == ENGRAM_STEP;
}

/* Goes back through the conversation's snapshots, and leaves in *stem the last that was taken
 * before a reply. With `thin`, it removes those that are too old. Turns outlast steps, since a
 * template may rewrite all that follows a user's message once there is another. */
static engram_status walk_back(const putting *p, int bank, bool thin, engram_digest *stem,
                               engram_error *err)
{
    engram_store *store = p->trail.store;
    size_t n_turns = p->deposit->role == ENGRAM_TURN, n_stops = 1;
    for (size_t end = p->trail.run.n_tokens - 1; end > 0; end--) {
        engram_branch older;
        engram_status st = engram_trail_snapshot(&p->trail, bank, &end, &older, err);
        if (st != ENGRAM_OK || end == 0) return st;
        if (precedes_reply(older.role) && n_stops++ == 1) *stem = older.key;
        n_turns += older.role == ENGRAM_TURN;
        bool is_old = older.role != ENGRAM_LANDMARK &&
                      (older.role == ENGRAM_TURN ? n_turns : n_stops) > N_TURNS_KEPT;
        st = thin && is_old ? engram_store_cut_branch(store, &older.key, err)
                            : use(store, &(engram_share){older.key, bank, 0, end}, 1, p->now, err);
        if (st != ENGRAM_OK) return st;
    }
    return ENGRAM_OK;
}

static engram_status put_snapshot(putting *p, int bank, engram_error *err)
{
    size_t end = p->trail.run.n_tokens;
    engram_role role = p->deposit->role;
    engram_fork fork = engram_trail_fork(&p->trail, bank, end);
    engram_share part = {engram_fork_key(&fork), bank, 0, end};
    engram_branch known, snapshot = {.role = (int)role};
    engram_digest turn = {0};
    engram_status st = engram_store_get_branch(p->trail.store, &part.key, &known, err);
    if (st == ENGRAM_OK) st = walk_back(p, bank, false, &turn, err);
    if (st != ENGRAM_OK) return st;
    if (known.end > 0) return use(p->trail.store, &part, 1, p->now, err);

    if (role == ENGRAM_REPLY) snapshot.stem = turn;
    st = put_part(p, bank, 0, end, snapshot, err);
    if (st != ENGRAM_OK) return st;
    if (precedes_reply((int)role)) return walk_back(p, bank, true, &turn, err);
    if (engram_digest_equal(&snapshot.stem, &(engram_digest){0})) return ENGRAM_OK;
    return engram_store_prune_branch(p->trail.store, &turn, N_REPLIES_KEPT, err);
}

static engram_status put_all(putting *p, engram_error *err)
{
    size_t n = engram_form_has(p->form, ENGRAM_FULL) ? p->trail.run.n_tokens : 0;
    engram_status st = ENGRAM_OK;
    for (size_t first = 0; st == ENGRAM_OK && first < n; first += ENGRAM_CHUNK_TOKENS)
        st = put_chunk(p, engram_min(first + ENGRAM_CHUNK_TOKENS, n), err);
    for (int bank = 0; st == ENGRAM_OK && bank <= ENGRAM_WHOLE_FILE; bank++)
        if (engram_snaps(p->form, bank)) st = put_snapshot(p, bank, err);
    return st;
}

static engram_status parse(putting *p, engram_error *err)
{
    const engram_deposit *d = p->deposit;
    engram_status st = engram_slot_parse(d->file.bytes, d->file.size, &p->slot, err);
    if (st != ENGRAM_OK) return st;
    bool fits = p->slot.n_tokens == d->tokens.n_tokens &&
                !memcmp(p->slot.tokens, d->tokens.tokens, p->slot.n_tokens * sizeof(engram_token));
    for (engram_bank_kind kind = 0; kind < ENGRAM_N_BANKS; kind++)
        fits &= engram_bank_shape_equal(&p->slot.image.banks[kind].shape, &p->form->shapes[kind]);
    if (fits) return ENGRAM_OK;
    return engram_fail(err, ENGRAM_ERR_INVALID, "the file is not of this prompt and model");
}

static engram_status heed_fetches(engram_depot *depot, int64_t now, engram_error *err)
{
    pthread_mutex_lock(&depot->lock);
    engram_buffer used = depot->used, damaged = depot->damaged;
    depot->used = depot->damaged = (engram_buffer){0};
    pthread_mutex_unlock(&depot->lock);

    const engram_share *parts = damaged.data;
    engram_status st = use(depot->writer, used.data, engram_n_shares(&used), now, err);
    for (size_t i = 0; st == ENGRAM_OK && i < engram_n_shares(&damaged); i++)
        st = engram_store_cut_branch(depot->writer, &parts[i].key, err);
    engram_buffer_free(&used);
    engram_buffer_free(&damaged);
    return st;
}

engram_status engram_depot_put(engram_depot *depot, const engram_form *form,
                               const engram_deposit *deposit, uint64_t *n_written,
                               engram_error *err)
{
    putting p = {form, deposit, .now = engram_epoch_us()};
    engram_status st = form->is_known ? parse(&p, err) : ENGRAM_OK;
    if (st == ENGRAM_OK)
        st = engram_trail_start(&p.trail, depot->writer, form, deposit->tokens, err);
    if (st == ENGRAM_OK) st = engram_store_begin(depot->writer, ENGRAM_TO_WRITE, err);
    if (st == ENGRAM_OK) {
        engram_status outcome = heed_fetches(depot, p.now, err);
        if (outcome == ENGRAM_OK) outcome = put_all(&p, err);
        st = engram_store_end(depot->writer, outcome == ENGRAM_ERR_FULL ? ENGRAM_OK : outcome, err);
        if (st == ENGRAM_OK) *n_written = p.n_written;
        if (st == ENGRAM_OK) st = outcome;
    }
    free(p.trail.parents);
    engram_buffer_free(&p.bytes);
    engram_image_free(&p.slot.image);
    return st;
}

engram_status engram_depot_settle(engram_depot *depot, const engram_totals *more, engram_error *err)
{
    engram_status st = engram_store_begin(depot->writer, ENGRAM_TO_WRITE, err);
    if (st != ENGRAM_OK) return st;
    st = heed_fetches(depot, engram_epoch_us(), err);
    if (st == ENGRAM_OK) st = engram_store_add_totals(depot->writer, more, err);
    return engram_store_end(depot->writer, st, err);
}
