/* Getting a slot ready for a request. */
#include "proxy/plan.h"

#include "base/number.h"

enum {
    PAUSE_MS = 50,
    OPENER_TOKENS = 16, /* at the end of a prompt, which a template may later rewrite */
    UNSAVED_TOKENS = 64 /* that a turn may have without their being worth saving */
};

static void look_up(engram_plan *p, size_t n_had)
{
    engram_error *remark = &p->visit->remark;
    if (p->prompt.n_tokens > 0 &&
        engram_find_stored(p->t, p->prompt, n_had, &p->found, remark) != ENGRAM_OK)
        engram_ledger_warn(&p->t->office->ledger, ENGRAM_ON_RESTORING,
                           "the store cannot be read: %s", remark->message);
}

static engram_status await_slot(engram_plan *p, engram_error *err)
{
    engram_status st = ENGRAM_OK;
    while (st == ENGRAM_OK && engram_plan_choose(p) == SIZE_MAX) {
        st = engram_turn_pause(p->t, PAUSE_MS, err);
        if (st == ENGRAM_OK) st = engram_slots_look(p->t, SIZE_MAX, err);
    }
    if (st == ENGRAM_OK) look_up(p, engram_plan_offer(p, engram_plan_choose(p)));
    if (st == ENGRAM_OK) p->booking.slot = engram_plan_choose(p);
    return st;
}

/* The most that the server could reuse without having shifted KV, or found it elsewhere. */
static size_t explain(const engram_plan *p, const engram_slot_view *view, size_t n_common)
{
    bool is_unknown = view->tokens.size == 0 && !p->desk->empties_idle_slots;
    bool may_share_reply =
        n_common > 0 && n_common == engram_n_tokens(&view->tokens) && !view->is_complete;
    if (view->is_suspect) return engram_min(n_common, view->n_exact);
    if (may_share_reply) return SIZE_MAX;
    if (p->desk->has_adapters) return n_common;
    if (is_unknown || p->has_snapshots) return SIZE_MAX; /* a snapshot cannot be shifted */
    /* Its cache in RAM holds earlier requests, and so little that the store does not. */
    return engram_max(n_common, p->found.n_shared) + UNSAVED_TOKENS;
}

/* Whether the server might reuse something from the slot that it had better not. */
static bool must_erase(const engram_plan *p, const engram_slot_view *view, size_t n_offered)
{
    /* A restored window lacks its older cells, and with --swa-full the server would not notice. */
    if (n_offered == 0 && p->has_snapshots && view->was_restored) return true;
    if (p->prompt.n_tokens == 0) return false;
    if (engram_slot_may_end_with(p->desk, view, p->prompt)) return true;
    if (p->desk->has_adapters) return n_offered == 0;
    return view->is_suspect && view->tokens.size > 0 && n_offered > view->n_exact &&
           n_offered < ENGRAM_FEW_TOKENS;
}

static void credit_preloading(const engram_plan *p, const engram_slot_view *view)
{
    engram_visit *visit = p->visit;
    if (view->preloaded_ms_per_token == 0 || visit->n_held < ENGRAM_FEW_TOKENS) return;
    visit->n_restored = visit->n_held;
    visit->n_held = 0;
    visit->ms_per_token = view->preloaded_ms_per_token;
}

static engram_status fill(engram_plan *p, engram_error *err)
{
    size_t slot = p->booking.slot;
    engram_slot_view *view = &p->desk->slots[slot];
    bool would_be_found = p->can_pin || p->desk->n_slots == 1 ||
                          p->found.n_tokens * ENGRAM_SIMILARITY > p->prompt.n_tokens;
    bool is_clients = view->is_suspect && view->tokens.size == 0 && !p->desk->has_adapters;
    engram_status st = ENGRAM_OK;
    if (would_be_found && !is_clients) st = engram_restore(p->t, slot, p->visit, &p->found, err);
    if (st == ENGRAM_OK && must_erase(p, view, engram_plan_offer(p, slot)))
        st = engram_slot_erase(p->t, slot, err);
    if (st != ENGRAM_OK) return st;

    size_t n_common = engram_plan_common(p, slot);
    bool is_extended = view->is_complete && n_common == engram_n_tokens(&view->tokens);
    const engram_visit *last = view->unsaved.visit;
    bool was_cancelled = last && last->is_finished && last->status == 0;
    if (p->visit->n_restored == 0) p->visit->n_held = engram_plan_offer(p, slot);
    credit_preloading(p, view);
    if (n_common < view->floor) view->floor = 0;
    p->booking.n_stored = p->found.n_tokens;
    p->booking.n_common = n_common;
    p->booking.n_explained = explain(p, view, n_common);
    p->booking.counts_on_rewind =
        p->has_snapshots && view->floor > 0 && !is_extended && !was_cancelled;
    return ENGRAM_OK;
}

/* A slot that is asked for by number is not filled from the server's own cache in RAM. */
static bool should_pin(const engram_plan *p)
{
    if (!p->can_pin || p->desk->n_slots == 1) return false;
    return !p->desk->empties_idle_slots || p->has_snapshots || p->visit->n_restored > 0 ||
           p->desk->slots[p->booking.slot].is_busy;
}

static engram_status carry_out(engram_plan *p, engram_error *err)
{
    engram_visit *visit = p->visit;
    bool is_cached = p->prompt.n_tokens > 0;
    engram_status st = await_slot(p, err);
    if (st == ENGRAM_OK) st = engram_plan_protect_own(p, err);
    if (st == ENGRAM_OK) st = engram_plan_protect_others(p, err);
    if (st == ENGRAM_OK && p->has_snapshots) look_up(p, visit->n_held);
    if (st == ENGRAM_OK) st = fill(p, err);
    if (st == ENGRAM_OK && is_cached && p->has_snapshots) st = engram_plan_snapshots(p, err);

    /* Other slots may have finished meanwhile. */
    if (st == ENGRAM_OK && p->desk->n_slots > 1 && visit->n_restored + visit->n_prefilled > 0) {
        st = engram_slots_look(p->t, p->booking.slot, err);
        if (st == ENGRAM_OK) st = engram_plan_protect_others(p, err);
    }
    if (st != ENGRAM_OK) return st;
    p->booking.is_pinned = is_cached && (p->order->slot >= 0 || should_pin(p));
    bool needs_number = p->booking.is_pinned && p->order->slot < 0;
    return needs_number ? engram_order_pin(p->order, p->booking.slot, err) : ENGRAM_OK;
}

engram_status engram_prepare(const engram_desk_turn *t, engram_order *order, engram_visit *visit,
                             engram_error *err)
{
    engram_run prompt = engram_run_of(&visit->tokens);
    engram_plan p = {.t = t,
                     .desk = t->desk,
                     .order = order,
                     .visit = visit,
                     .prompt = prompt,
                     .can_pin = prompt.n_tokens > 0 && engram_order_takes_slot_number(order),
                     .has_snapshots = engram_form_has_snapshots(&t->desk->form)};
    p.booking.mark = prompt.n_tokens - engram_min(prompt.n_tokens / 2, OPENER_TOKENS);
    engram_status st = carry_out(&p, err);
    engram_buffer_free(&p.found.parts);
    if (st != ENGRAM_OK && !p.booking.was_cut_short) return st;
    p.booking.visit = engram_visit_hold(visit);
    t->desk->pending = p.booking;
    return st;
}
