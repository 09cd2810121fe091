/* Following some tokens through the store's branches. */
#include "memory/depot_internal.h"

#include "base/number.h"
#include "memory/prefix.h"

#include <stdlib.h>

static size_t chunk_start(size_t end)
{
    return (end - 1) / ENGRAM_CHUNK_TOKENS * ENGRAM_CHUNK_TOKENS;
}

engram_fork engram_trail_fork(const engram_trail *trail, int bank, size_t end)
{
    size_t start = chunk_start(end);
    return (engram_fork){trail->parents[start / ENGRAM_CHUNK_TOKENS], bank,
                         trail->run.tokens + start, end - start};
}

engram_digest engram_fork_key(const engram_fork *fork)
{
    static const char label[] = "slot";
    engram_digest chunk =
        engram_digest_chain(&fork->parent, fork->tokens, fork->n_tokens * sizeof *fork->tokens);
    if (fork->bank == ENGRAM_WHOLE_FILE) return engram_digest_chain(&chunk, label, strlen(label));
    if (fork->bank == ENGRAM_FULL) return chunk;
    return engram_snapshot_key(&chunk, (engram_bank_kind)fork->bank);
}

engram_status engram_trail_start(engram_trail *trail, engram_store *store, const engram_form *form,
                                 engram_run run, engram_error *err)
{
    size_t n_whole = run.n_tokens / ENGRAM_CHUNK_TOKENS;
    *trail = (engram_trail){store, run, calloc(n_whole + 1, sizeof *trail->parents)};
    if (!trail->parents) return engram_fail_nomem(err);
    trail->parents[0] = form->maker;
    for (size_t i = 1; i <= n_whole; i++) {
        engram_fork chunk = engram_trail_fork(trail, ENGRAM_FULL, i * ENGRAM_CHUNK_TOKENS);
        trail->parents[i] = engram_fork_key(&chunk);
    }
    return ENGRAM_OK;
}

engram_status engram_trail_cover(const engram_trail *trail, size_t end, engram_found *found,
                                 engram_branch *broken, engram_error *err)
{
    engram_fork fork = engram_trail_fork(trail, ENGRAM_FULL, end);
    engram_branch slice;
    engram_status st = engram_store_nearest_branch(trail->store, &fork, &slice, err);
    size_t start = chunk_start(end), size_before = found->parts.size;
    size_t n_common = slice.n_common, n_left = n_common;
    double cost_ms = 0;
    uint64_t n_bytes = 0;
    *broken = (engram_branch){0};

    while (st == ENGRAM_OK && n_left > 0) {
        if (slice.first < n_left) {
            double share = (double)(n_left - slice.first) / (double)(slice.end - slice.first);
            engram_share part = {slice.key, ENGRAM_FULL, start + slice.first, start + n_left};
            engram_buffer_put(&found->parts, &part, sizeof part);
            cost_ms += share * slice.cost_ms;
            n_bytes += (uint64_t)(share * (double)slice.n_bytes);
            n_left = slice.first;
            if (n_left == 0) break;
        }
        engram_branch shoot = slice;
        st = engram_store_get_branch(trail->store, &shoot.stem, &slice, err);
        if (slice.end < shoot.first || slice.first >= shoot.first) {
            *broken = shoot;
            engram_buffer_truncate(&found->parts, size_before);
            return st;
        }
    }
    found->n_shared = start + n_common;
    found->cost_ms += cost_ms;
    found->n_bytes += n_bytes;
    return st == ENGRAM_OK ? engram_buffer_status(&found->parts, err) : st;
}

engram_status engram_trail_snapshot(const engram_trail *trail, int bank, size_t *end,
                                    engram_branch *out, engram_error *err)
{
    *out = (engram_branch){0};
    engram_status st = ENGRAM_OK;
    while (st == ENGRAM_OK && *end > 0 && out->end == 0) {
        engram_fork fork = engram_trail_fork(trail, bank, *end);
        st = engram_store_branch_within(trail->store, &fork, out, err);
        *end = chunk_start(*end) + out->end;
    }
    return st;
}

static engram_status find_chunks(const engram_trail *trail, size_t n, engram_found *found,
                                 engram_error *err)
{
    engram_buffer_truncate(&found->parts, 0);
    *found = (engram_found){.parts = found->parts};
    engram_status st = ENGRAM_OK;
    for (size_t end = 0; st == ENGRAM_OK && end < n && found->n_shared == end;) {
        engram_branch broken;
        end = engram_min(end + ENGRAM_CHUNK_TOKENS, n);
        st = engram_trail_cover(trail, end, found, &broken, err);
    }
    return st;
}

/* Lowers *end until each of the form's snapshots has one there. */
static engram_status agree_on_end(const engram_trail *trail, const engram_form *form, size_t *end,
                                  engram_branch snapshots[], engram_error *err)
{
    engram_status st = ENGRAM_OK;
    for (size_t before = SIZE_MAX; st == ENGRAM_OK && before != *end;) {
        before = *end;
        for (int bank = 0; st == ENGRAM_OK && bank <= ENGRAM_WHOLE_FILE; bank++)
            if (engram_snaps(form, bank))
                st = engram_trail_snapshot(trail, bank, end, &snapshots[bank], err);
    }
    return st;
}

static engram_status find(const engram_trail *trail, const engram_form *form, engram_found *found,
                          engram_error *err)
{
    engram_branch snapshots[ENGRAM_WHOLE_FILE + 1] = {0};
    bool has_chunks = engram_form_has(form, ENGRAM_FULL);
    engram_status st = find_chunks(trail, has_chunks ? trail->run.n_tokens : 0, found, err);
    size_t n_shared = found->n_shared, end = has_chunks ? n_shared : trail->run.n_tokens;
    if (st == ENGRAM_OK) st = agree_on_end(trail, form, &end, snapshots, err);
    if (st == ENGRAM_OK && end < n_shared) st = find_chunks(trail, end, found, err);
    if (st != ENGRAM_OK || (has_chunks && found->n_shared < end)) return st;

    found->n_tokens = end;
    found->n_shared = n_shared;
    for (int bank = 0; end > 0 && bank <= ENGRAM_WHOLE_FILE; bank++) {
        if (!engram_snaps(form, bank)) continue;
        engram_share part = {snapshots[bank].key, bank, end - 1, end};
        engram_buffer_put(&found->parts, &part, sizeof part);
        found->n_bytes += snapshots[bank].n_bytes;
        found->cost_ms = snapshots[bank].cost_ms;
    }
    return engram_buffer_status(&found->parts, err);
}

engram_status engram_depot_find(engram_depot *depot, const engram_form *form, engram_run tokens,
                                engram_found *found, engram_error *err)
{
    engram_trail trail;
    engram_status st = engram_trail_start(&trail, depot->reader, form, tokens, err);
    pthread_mutex_lock(&depot->lock);
    if (st == ENGRAM_OK) st = engram_store_begin(depot->reader, ENGRAM_TO_READ, err);
    if (st == ENGRAM_OK) st = engram_store_end(depot->reader, find(&trail, form, found, err), err);
    pthread_mutex_unlock(&depot->lock);
    if (st != ENGRAM_OK) *found = (engram_found){.parts = found->parts};
    free(trail.parents);
    return st;
}

engram_status engram_depot_latest(engram_depot *depot, const engram_form *form,
                                  engram_buffer *tokens, engram_error *err)
{
    engram_digest parent = form->maker;
    engram_status st = ENGRAM_OK;
    pthread_mutex_lock(&depot->lock);
    for (size_t first = 0;; first += ENGRAM_CHUNK_TOKENS) {
        st = engram_store_latest_branch(depot->reader, &parent, ENGRAM_FULL, tokens, err);
        if (st != ENGRAM_OK || engram_n_tokens(tokens) != first + ENGRAM_CHUNK_TOKENS) break;
        parent = engram_fork_key(&(engram_fork){
            parent, ENGRAM_FULL, (engram_token *)tokens->data + first, ENGRAM_CHUNK_TOKENS});
    }
    pthread_mutex_unlock(&depot->lock);
    return st;
}
