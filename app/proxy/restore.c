/* Bringing a prefix back from the store into a slot. */
#include "proxy/usher.h"

#include "base/number.h"

#include <fcntl.h>
#include <unistd.h>

enum { MAX_TRIES = 4, FIXED_MS = 1 };

/* An estimate that stops every restore would never be corrected. */
#define OPTIMISM 0.95

engram_status engram_find_stored(const engram_desk_turn *t, engram_run prompt, size_t n_had,
                                 engram_found *found, engram_error *err)
{
    engram_office *office = t->office;
    const engram_form *form = &t->desk->form;
    uint64_t before = engram_scribe_progress(office->scribe);
    prompt.n_tokens--; /* the last is always evaluated */
    engram_status st = engram_depot_find(office->depot, form, prompt, found, err);
    if (st != ENGRAM_OK) return st;
    engram_scribe_await(office->scribe, form, prompt,
                        engram_max(n_had, found->n_tokens) + ENGRAM_FEW_TOKENS / 2);
    if (engram_scribe_progress(office->scribe) == before) return ENGRAM_OK;
    return engram_depot_find(office->depot, form, prompt, found, err);
}

static bool is_quicker(engram_desk *desk, const engram_found *found, size_t n_held)
{
    if (found->n_tokens < n_held + ENGRAM_FEW_TOKENS / 2) return false;
    double share = (double)(found->n_tokens - n_held) / (double)found->n_tokens;
    if (FIXED_MS + (double)found->n_bytes * desk->restoring_ms_per_byte < share * found->cost_ms)
        return true;
    if (n_held < found->n_tokens / 2) desk->restoring_ms_per_byte *= OPTIMISM;
    return false;
}

static engram_status write_file(const engram_desk_turn *t, const engram_visit *visit,
                                engram_found *found, const engram_spool_name *name,
                                engram_error *err)
{
    engram_office *office = t->office;
    int fd = -1;
    engram_status st = engram_spool_create(&office->spool, name, &fd, err);
    if (st != ENGRAM_OK) return st;
#ifdef FALLOC_FL_KEEP_SIZE
    fallocate(fd, FALLOC_FL_KEEP_SIZE, 0, (off_t)found->n_bytes); /* it only speeds the writing */
#endif
    st = engram_depot_fetch(office->depot, &t->desk->form, visit->tokens.data, found, fd,
                            office->spool.path, err);
    if (close(fd) != 0 && st == ENGRAM_OK) st = engram_fail_errno(err, office->spool.path);
    return st;
}

/* Older servers keep a slot's checkpoints through a restore, and would later rewind to another
 * conversation's. Only a task that starts from nothing drops them. */
static engram_status wipe(const engram_desk_turn *t, size_t slot, const engram_visit *visit,
                          engram_error *err)
{
    engram_status st = ENGRAM_OK;
    if (engram_form_has_snapshots(&t->desk->form) && t->desk->slots[slot].task >= 0) {
        st = engram_upstream_prefill(&t->up, (int)slot, (engram_run){visit->tokens.data, 1}, true,
                                     &(engram_counts){0}, err);
        if (st == ENGRAM_OK) st = engram_slots_look(t, slot, err);
    }
    return st == ENGRAM_OK ? engram_slot_erase(t, slot, err) : st;
}

static engram_status try_once(const engram_desk_turn *t, size_t slot, engram_visit *visit,
                              engram_found *found, engram_error *err)
{
    engram_spool_name name = engram_spool_new_name(&t->office->spool);
    engram_status st = write_file(t, visit, found, &name, err);
    if (st == ENGRAM_OK) st = wipe(t, slot, visit, err);
    if (st == ENGRAM_OK) {
        t->desk->slots[slot].was_restored = true;
        st = engram_upstream_act(&t->up, slot, "restore", name.text, &(size_t){0}, err);
    }
    engram_spool_remove(&t->office->spool, &name);
    return st;
}

static engram_status try_hard(const engram_desk_turn *t, size_t slot, engram_visit *visit,
                              engram_found *found, engram_error *err)
{
    engram_form *form = &t->desk->form;
    engram_status st = try_once(t, slot, visit, found, err);
    if (st != ENGRAM_ERR_MODEL || !engram_form_has(form, ENGRAM_WINDOW) || !form->style.blank)
        return st;
    /* A server that saves its whole ring of cells has no room for a blank one, and needs none. */
    form->style.blank = false;
    st = try_once(t, slot, visit, found, err);
    form->style.blank = st != ENGRAM_OK;
    return st;
}

/* KV that went to a server other than the one it was meant for must not stay there. */
static engram_status confirm(const engram_desk_turn *t, size_t slot, engram_error *err)
{
    engram_status st = engram_desk_verify(t, err);
    if (st != ENGRAM_OK) engram_upstream_act(&t->up, slot, "erase", NULL, &(size_t){0}, NULL);
    return st;
}

static void record(const engram_desk_turn *t, size_t slot, engram_visit *visit,
                   const engram_found *found, double ms)
{
    engram_desk *desk = t->desk;
    visit->n_restored = found->n_tokens;
    visit->ms_per_token = found->cost_ms / (double)found->n_tokens;
    visit->restoring_ms = ms;
    engram_slot_fill(&desk->slots[slot], (engram_run){visit->tokens.data, found->n_tokens});
    if (found->n_bytes >= ENGRAM_TIMED_BYTES)
        desk->restoring_ms_per_byte =
            (desk->restoring_ms_per_byte + ms / (double)found->n_bytes) / 2;
}

engram_status engram_restore(const engram_desk_turn *t, size_t slot, engram_visit *visit,
                             engram_found *found, engram_error *err)
{
    engram_office *office = t->office;
    double start = engram_now_ms();
    for (size_t n = 0; n < MAX_TRIES && is_quicker(t->desk, found, visit->n_held); n++) {
        engram_error cause;
        engram_status st = try_hard(t, slot, visit, found, &cause);
        if (st == ENGRAM_OK) {
            st = confirm(t, slot, err);
            if (st == ENGRAM_OK) record(t, slot, visit, found, engram_now_ms() - start);
            return st;
        }
        if (!t->desk->is_surveyed || st == ENGRAM_ERR_NETWORK || st == ENGRAM_ERR_CANCELLED)
            return engram_fail(err, st, "%s", cause.message);

        visit->remark = cause;
        if (st != ENGRAM_ERR_CORRUPT && st != ENGRAM_ERR_NOT_FOUND) {
            engram_ledger_warn(&office->ledger, ENGRAM_ON_RESTORING,
                               "a prefix could not be restored: %s", cause.message);
            break;
        }
        if (st == ENGRAM_ERR_CORRUPT)
            engram_ledger_warn(&office->ledger, ENGRAM_ON_DAMAGE,
                               "%s; that part is evaluated and stored again", cause.message);
        engram_run sound = {visit->tokens.data, found->n_tokens};
        st = engram_depot_find(office->depot, &t->desk->form, sound, found, err);
        if (st != ENGRAM_OK) return st;
    }
    return ENGRAM_OK;
}

engram_status engram_preload(const engram_desk_turn *t, engram_error *err)
{
    engram_desk *desk = t->desk;
    if (engram_form_has_snapshots(&desk->form)) return ENGRAM_OK;
    engram_visit ahead = {0};
    engram_found found = {0};
    engram_status st = engram_depot_latest(t->office->depot, &desk->form, &ahead.tokens, err);
    engram_run tokens = engram_run_of(&ahead.tokens);
    if (st == ENGRAM_OK && tokens.n_tokens < desk->n_context)
        st = engram_depot_find(t->office->depot, &desk->form, tokens, &found, err);
    if (st == ENGRAM_OK) st = engram_restore(t, 0, &ahead, &found, err);
    if (ahead.n_restored > 0) {
        desk->slots[0].mark = 1; /* all of it is stored, so any prompt may take it over */
        desk->slots[0].preloaded_ms_per_token = ahead.ms_per_token;
    }
    engram_buffer_free(&found.parts);
    engram_buffer_free(&ahead.tokens);
    return st;
}
