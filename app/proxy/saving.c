/* Having the server save its slots. That holds up all its work, so it is done sparingly. */
#include "proxy/desk.h"

#include "base/number.h"

enum { MANY_TOKENS = 256, NEGLIGIBLE_MS = 20 };

/* A desk that is held for longer has requests waiting, and so no idle slot to save. */
enum { TURN_PATIENCE_MS = 1000 };

bool engram_is_worth_saving(const engram_desk *desk, size_t n, size_t n_new)
{
    double ms = (double)n * desk->saving_ms_per_token;
    if (n < ENGRAM_FEW_TOKENS || n_new == 0) return false;
    return n_new >= MANY_TOKENS || ms <= NEGLIGIBLE_MS ||
           ms <= (double)n_new * engram_desk_ms_per_token(desk);
}

engram_status engram_save_to_file(const engram_desk_turn *t, size_t slot, engram_spool_name *name,
                                  size_t *n, engram_error *err)
{
    *name = engram_spool_new_name(&t->office->spool);
    engram_status st = engram_upstream_act(&t->up, slot, "save", name->text, n, err);
    if (st != ENGRAM_OK || *n == 0) engram_spool_remove(&t->office->spool, name);
    return st;
}

/* A slot that has shifted its context holds other tokens than it was given, and their KV is not
 * what evaluating them would make. */
static engram_status complete_view(const engram_form *form, engram_slot_view *view,
                                   engram_mapping file, size_t n, engram_error *err)
{
    engram_run known = engram_run_of(&view->tokens);
    engram_slot saved = {.tokens = known.tokens, .n_tokens = known.n_tokens};
    engram_status st =
        form->is_known ? engram_slot_parse(file.bytes, file.size, &saved, err) : ENGRAM_OK;
    engram_run held = {saved.tokens, saved.n_tokens};
    if (st == ENGRAM_OK &&
        (n != held.n_tokens || engram_run_common(known, held) < engram_min(known.n_tokens, n)))
        st = engram_fail(err, ENGRAM_ERR_INVALID, "the slot holds other tokens than were expected");
    if (st == ENGRAM_OK && form->is_known) engram_slot_fill(view, held);
    engram_image_free(&saved.image);
    return st == ENGRAM_OK ? engram_buffer_status(&view->tokens, err) : st;
}

engram_status engram_save_file(const engram_desk_turn *t, size_t slot,
                               const engram_spool_name *name, size_t n, engram_role role,
                               engram_visit *visit, engram_error *err)
{
    engram_desk *desk = t->desk;
    engram_deposit deposit = {.role = role, .ms_per_token = engram_desk_ms_per_token(desk)};
    engram_status st = engram_spool_map(&t->office->spool, name, &deposit.file, err);
    if (st == ENGRAM_OK) st = complete_view(&desk->form, &desk->slots[slot], deposit.file, n, err);
    deposit.tokens = engram_run_of(&desk->slots[slot].tokens);
    if (st == ENGRAM_OK && n >= ENGRAM_FEW_TOKENS)
        return engram_scribe_submit(t->office->scribe, &desk->form, name, &deposit, visit, err);
    engram_file_unmap(&deposit.file);
    engram_spool_remove(&t->office->spool, name);
    return st;
}

static engram_status save(const engram_desk_turn *t, size_t slot, engram_role role,
                          engram_visit *visit, engram_error *err)
{
    engram_spool_name name;
    size_t n = 0;
    engram_status st = engram_scribe_await_room(t->office->scribe, err);
    double start = engram_now_ms();
    if (st == ENGRAM_OK) st = engram_save_to_file(t, slot, &name, &n, err);
    if (st == ENGRAM_OK && n == 0) engram_slot_forget(&t->desk->slots[slot]);
    if (st != ENGRAM_OK || n == 0) return st;
    if (n >= MANY_TOKENS && engram_spool_size(&t->office->spool, &name) >= ENGRAM_TIMED_BYTES)
        t->desk->saving_ms_per_token = (engram_now_ms() - start) / (double)n;

    st = engram_desk_verify(t, err);
    if (st == ENGRAM_OK) return engram_save_file(t, slot, &name, n, role, visit, err);
    engram_spool_remove(&t->office->spool, &name);
    return st;
}

engram_status engram_save(const engram_desk_turn *t, size_t slot, engram_role role,
                          engram_visit *visit, engram_error *err)
{
    engram_error cause;
    engram_status st = save(t, slot, role, visit, &cause);
    if (st == ENGRAM_OK) return st;
    if (!t->desk->is_surveyed || st == ENGRAM_ERR_NETWORK || st == ENGRAM_ERR_CANCELLED)
        return engram_fail(err, st, "%s", cause.message);
    engram_ledger_warn(&t->office->ledger, ENGRAM_ON_SAVING, "a slot could not be saved: %s",
                       cause.message);
    return ENGRAM_OK;
}

static size_t count_tokens(const engram_booking *booking)
{
    const engram_visit *visit = booking->visit;
    return engram_n_tokens(&visit->tokens) + (visit->is_finished ? visit->reply.n_generated : 0);
}

engram_status engram_save_reply(const engram_desk_turn *t, size_t slot, engram_error *err)
{
    engram_desk *desk = t->desk;
    engram_booking *booking = &desk->slots[slot].unsaved;
    if (!booking->visit) return ENGRAM_OK;
    /* A file that cannot be read does not say which tokens the reply added. */
    bool is_wanted = desk->form.is_known && count_tokens(booking) >= ENGRAM_FEW_TOKENS &&
                     !(desk->shut & 1U << booking->visit->route->kind) &&
                     (booking->was_judged || !(desk->has_adapters || desk->slots[slot].is_suspect));
    engram_visit *visit = engram_visit_hold(booking->visit);
    engram_status st = is_wanted ? engram_save(t, slot, ENGRAM_REPLY, visit, err) : ENGRAM_OK;
    if (st == ENGRAM_OK) engram_visit_release(&booking->visit);
    engram_visit_release(&visit);
    return st;
}

engram_status engram_save_before_loss(const engram_desk_turn *t, size_t slot, size_t n_kept,
                                      engram_error *err)
{
    const engram_booking *booking = &t->desk->slots[slot].unsaved;
    if (!booking->visit) return ENGRAM_OK;
    size_t n = count_tokens(booking), n_safe = engram_max(n_kept, booking->n_stored);
    if (!engram_is_worth_saving(t->desk, n, n - engram_min(n, n_safe))) return ENGRAM_OK;
    return engram_save_reply(t, slot, err);
}

static bool has_unsaved(const engram_desk *desk)
{
    bool has = desk->pending.visit != NULL;
    for (size_t i = 0; i < desk->n_slots; i++) has |= desk->slots[i].unsaved.visit != NULL;
    return has;
}

static bool may_save(const engram_desk_turn *t, size_t slot, engram_occasion occasion)
{
    if (occasion == ENGRAM_BEFORE_EXIT) return true; /* a busy slot is about to be cancelled */
    if (occasion != ENGRAM_WHILE_IDLE) return !t->desk->slots[slot].is_busy;
    for (size_t i = 0; i < t->desk->n_slots; i++)
        if (t->desk->slots[i].is_busy) return false;
    return engram_ledger_idle_ms(&t->office->ledger) >= 0;
}

static void save_desk(const engram_desk_turn *t, engram_occasion occasion)
{
    engram_desk *desk = t->desk;
    engram_status st = has_unsaved(desk) ? engram_desk_verify(t, NULL) : ENGRAM_OK;
    if (st == ENGRAM_OK && has_unsaved(desk)) st = engram_slots_settle(t, NULL);
    for (size_t i = 0; st == ENGRAM_OK && i < desk->n_slots; i++)
        if (may_save(t, i, occasion)) st = engram_save_reply(t, i, NULL);
    if (st != ENGRAM_OK && st != ENGRAM_ERR_CANCELLED) engram_desk_reset(desk);
}

/* Only the proxy knows how far back a restored snapshot may be rewound. */
static void clean_up(const engram_desk_turn *t)
{
    for (size_t i = 0; i < t->desk->n_slots; i++)
        if (t->desk->slots[i].was_restored && engram_form_has_snapshots(&t->desk->form))
            engram_slot_erase(t, i, NULL);
}

static void give_over(engram_slot_view *view, engram_occasion occasion)
{
    engram_slot_forget(view);
    if (occasion != ENGRAM_BEFORE_LOAD) return;
    view->was_restored = false;
    view->is_suspect = true;
    view->n_exact = 0;
}

void engram_save_all(engram_office *office, engram_occasion occasion, size_t slot,
                     engram_patron patron)
{
    for (engram_desk *desk = NULL; (desk = engram_desk_after(office, desk));) {
        engram_desk_turn t = {office, desk, {.url = office->url, .patron = patron}};
        engram_waiter waiter;
        if (occasion != ENGRAM_BEFORE_LOAD)
            t.up.patron.deadline_ms = engram_now_ms() + TURN_PATIENCE_MS;
        if (engram_turn_begin(&t, &waiter, NULL) == ENGRAM_OK) {
            t.up = (engram_proxy_upstream){office->url, engram_buffer_text(&desk->model),
                                           engram_buffer_text(&desk->credentials), false, patron};
            save_desk(&t, occasion);
            if (slot < desk->n_slots) give_over(&desk->slots[slot], occasion);
            if (occasion == ENGRAM_BEFORE_EXIT) clean_up(&t);
        }
        engram_turn_end(&t, &waiter);
    }
}
