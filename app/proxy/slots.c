/* Keeping track of what the server's slots hold. */
#include "proxy/desk.h"

#include "base/number.h"

/* How far short of a place the server's nearest checkpoint usually lies. */
enum { CHECKPOINT_SLACK = 64 };

/* A request that is in no slot after both of these is waiting for something else. */
enum { MAX_LOOKS = 8, MAX_PENDING_MS = 2000, LONGEST_PAUSE_MS = 32 };

void engram_slot_forget(engram_slot_view *slot)
{
    engram_visit_release(&slot->unsaved.visit);
    engram_buffer_free(&slot->tokens);
    slot->is_complete = false;
    slot->mark = slot->floor = 0;
    slot->preloaded_ms_per_token = 0;
}

void engram_slot_fill(engram_slot_view *slot, engram_run tokens)
{
    engram_buffer_free(&slot->tokens);
    engram_buffer_put(&slot->tokens, tokens.tokens, tokens.n_tokens * sizeof *tokens.tokens);
    slot->is_complete = !slot->tokens.failed;
}

engram_status engram_slot_erase(const engram_desk_turn *t, size_t slot, engram_error *err)
{
    engram_slot_view *view = &t->desk->slots[slot];
    engram_slot_forget(view);
    engram_status st = engram_upstream_act(&t->up, slot, "erase", NULL, &(size_t){0}, err);
    if (st == ENGRAM_OK) view->was_restored = view->is_suspect = false;
    return st;
}

bool engram_slot_may_end_with(const engram_desk *desk, const engram_slot_view *slot,
                              engram_run prompt)
{
    engram_run known = engram_run_of(&slot->tokens);
    if (desk->form.is_known && !engram_form_has(&desk->form, ENGRAM_RECURRENT)) return false;
    if (known.n_tokens != prompt.n_tokens || engram_run_common(known, prompt) < prompt.n_tokens)
        return false;
    if (slot->is_complete) return true;
    /* A reply's last token is never evaluated, and one that was cancelled has no count. */
    const engram_visit *last = slot->unsaved.visit;
    return last && last->is_finished && !slot->unsaved.was_cut_short &&
           last->reply.n_generated <= 1;
}

size_t engram_slot_offer(const engram_desk *desk, const engram_slot_view *slot, engram_run prompt)
{
    if (engram_slot_may_end_with(desk, slot, prompt)) return 0;
    engram_run known = engram_run_of(&slot->tokens);
    prompt.n_tokens--; /* the last is always evaluated */
    size_t n = engram_run_common(known, prompt);
    if (!engram_form_has_snapshots(&desk->form) || (slot->is_complete && n == known.n_tokens))
        return n;
    if (!desk->rewinds) return 0;
    /* Before that, a restored slot has nothing, and another may or may not. */
    if (slot->floor == 0 || n < slot->floor) return slot->was_restored ? 0 : n / 2;
    return slot->is_complete ? n - engram_min(n - 1, CHECKPOINT_SLACK) : n;
}

static int64_t task_of(const json_t *state)
{
    const json_t *task = json_object_get(state, "id_task");
    return task ? json_integer_value(task) : -1;
}

/* The slot that the pending request went to, or SIZE_MAX. */
static size_t find_pending(const engram_desk *desk, const json_t *states)
{
    size_t found = SIZE_MAX;
    for (size_t i = 0; desk->pending.visit && i < desk->n_slots; i++) {
        if (task_of(json_array_get(states, i)) == desk->slots[i].task) continue;
        if (i == desk->pending.slot || (found == SIZE_MAX && !desk->pending.is_pinned)) found = i;
    }
    return found;
}

static void seat_pending(engram_desk *desk, size_t i)
{
    engram_slot_view *slot = &desk->slots[i];
    engram_booking booking = desk->pending;
    size_t floor = i == booking.slot ? slot->floor : 0;
    desk->pending.visit = NULL;
    engram_slot_forget(slot);
    slot->unsaved = booking;
    if (booking.visit->tokens.size == 0) {
        engram_slot_forget(slot);
        return;
    }
    engram_slot_fill(slot, engram_run_of(&booking.visit->tokens));
    slot->is_complete = false;
    slot->mark = booking.mark;
    slot->floor = floor > 0 ? floor : booking.mark;
}

static bool has_restarted(const engram_desk *desk, const json_t *states)
{
    bool has = json_array_size(states) != desk->n_slots;
    for (size_t i = 0; i < desk->n_slots; i++)
        has |= task_of(json_array_get(states, i)) < 0 && desk->slots[i].task >= 0;
    return has;
}

static void update(engram_desk *desk, const json_t *states, size_t own)
{
    size_t taken = find_pending(desk, states), n_changed = 0;
    for (size_t i = 0; i < desk->n_slots; i++)
        n_changed += task_of(json_array_get(states, i)) != desk->slots[i].task;
    desk->pending.was_disturbed |= n_changed > (taken != SIZE_MAX);

    for (size_t i = 0; i < desk->n_slots; i++) {
        engram_slot_view *slot = &desk->slots[i];
        const json_t *state = json_array_get(states, i);
        const json_t *n_tokens =
            json_object_get(state, "n_prompt_tokens"); /* not in older builds */
        bool changed = task_of(state) != slot->task, was_busy = slot->is_busy;
        slot->task = task_of(state);
        slot->is_busy = json_is_true(json_object_get(state, "is_processing"));
        if (changed) slot->used_ms = engram_now_ms();

        bool emptied = n_tokens ? !slot->is_busy && json_integer_value(n_tokens) == 0
                                : desk->empties_idle_slots && n_changed > 0 && !was_busy;
        if (emptied && !changed) slot->was_restored = slot->is_suspect = false;
        if (i == taken)
            seat_pending(desk, i);
        else if (i != own && (changed || emptied))
            engram_slot_forget(slot);
    }
}

engram_status engram_slots_look(const engram_desk_turn *t, size_t own, engram_error *err)
{
    engram_desk *desk = t->desk;
    bool is_over = desk->pending.visit && desk->pending.visit->is_finished;
    json_t *states = NULL;
    engram_status st = engram_upstream_get(&t->up, "/slots", &states, err);
    if (st == ENGRAM_OK && has_restarted(desk, states)) {
        engram_desk_reset(desk);
        st = engram_fail(err, ENGRAM_ERR_CONFLICT, "the server has restarted");
    }
    if (st == ENGRAM_OK) update(desk, states, own);
    if (st == ENGRAM_OK && is_over) engram_visit_release(&desk->pending.visit);
    json_decref(states);

    for (size_t i = 0; st == ENGRAM_OK && i < desk->n_slots; i++)
        if (!desk->slots[i].is_busy) engram_learn_from(t, &desk->slots[i]);
    return st;
}

engram_status engram_slots_settle(const engram_desk_turn *t, engram_error *err)
{
    double deadline = engram_now_ms() + MAX_PENDING_MS;
    engram_status st = engram_slots_look(t, SIZE_MAX, err);
    for (size_t n = 0, pause_ms = 1; st == ENGRAM_OK && t->desk->pending.visit; n++) {
        if (n >= MAX_LOOKS && engram_now_ms() > deadline)
            engram_visit_release(&t->desk->pending.visit);
        st = engram_turn_pause(t, (int64_t)pause_ms, err);
        if (st == ENGRAM_OK) st = engram_slots_look(t, SIZE_MAX, err);
        pause_ms = engram_min(2 * pause_ms, LONGEST_PAUSE_MS);
    }
    return st;
}
