/* Saving a window or a recurrent state at the places that later prompts will share. */
#include "proxy/plan.h"

#include "base/number.h"

/* A history of fewer tokens is not worth a snapshot of its own. */
enum { HISTORY_TOKENS = 256 };

static size_t count_ready(const engram_visit *visit)
{
    return engram_max(engram_max(visit->n_held, visit->n_restored), visit->n_prefilled);
}

/* Has the server stop at a place that later prompts will share, and saves it there, if that is at
 * least n_least further on. */
static engram_status snap(engram_plan *p, size_t end, size_t n_least, engram_role role,
                          engram_error *err)
{
    engram_visit *visit = p->visit;
    size_t slot = p->booking.slot, n_stored = p->booking.n_stored;
    if (end < count_ready(visit) + n_least || end <= n_stored ||
        !engram_is_worth_saving(p->desk, end, end - n_stored))
        return ENGRAM_OK;

    engram_counts counts;
    engram_run start = {p->prompt.tokens, end};
    engram_status st = engram_plan_protect_others(p, err);
    if (st != ENGRAM_OK) return st;
    engram_slot_view *view = &p->desk->slots[slot];
    engram_visit_release(&view->unsaved.visit);
    if (visit->silent_since_ms == 0 && json_is_true(json_object_get(p->order->json, "stream")))
        visit->silent_since_ms = engram_now_ms();
    st = engram_upstream_prefill(&p->t->up, p->desk->n_slots > 1 ? (int)slot : -1, start, false,
                                 &counts, err);
    p->booking.was_cut_short = p->booking.is_pinned = st == ENGRAM_ERR_CANCELLED;
    if (st != ENGRAM_OK) return st;

    if (visit->n_prefilled == 0) visit->first_prefill = counts;
    visit->n_prefilled = p->booking.n_stored = end;
    engram_learn_speed(p->desk, &counts);
    engram_slot_fill(view, start);
    if (engram_is_explained(p->desk, &p->booking, &visit->first_prefill))
        st = engram_save(p->t, slot, role, visit, err);
    return st == ENGRAM_OK ? engram_slots_look(p->t, slot, err) : st;
}

/* In a conversation that is new to the slot: after its system prompt, and before its last message,
 * which is the one that gets edited. A raw prompt has only the place where it leaves a stored one.
 */
static engram_status snap_on_the_way(engram_plan *p, size_t turn, engram_error *err)
{
    const engram_proxy_upstream *up = &p->t->up;
    size_t shared = p->found.n_shared, history = 0;
    engram_status st = ENGRAM_OK;
    if (p->order->chat) st = engram_order_preamble(p->order, up, p->prompt, &shared, err);
    if (st == ENGRAM_OK && shared < turn)
        st = snap(p, shared, ENGRAM_FEW_TOKENS, ENGRAM_LANDMARK, err);
    if (st == ENGRAM_OK && count_ready(p->visit) + HISTORY_TOKENS < turn)
        st = engram_order_history(p->order, up, p->prompt, &history, err);
    return st == ENGRAM_OK && history < turn ? snap(p, history, HISTORY_TOKENS, ENGRAM_TURN, err)
                                             : st;
}

engram_status engram_plan_snapshots(engram_plan *p, engram_error *err)
{
    bool is_new = !engram_plan_continues(p, p->booking.slot);
    size_t *turn = &p->booking.mark;
    engram_status st = engram_order_turn(p->order, &p->t->up, p->prompt, turn, err);
    if (st == ENGRAM_OK && is_new && count_ready(p->visit) + ENGRAM_FEW_TOKENS < *turn)
        st = snap_on_the_way(p, *turn, err);
    engram_role role = engram_order_is_step(p->order) ? ENGRAM_STEP : ENGRAM_TURN;
    return st == ENGRAM_OK ? snap(p, *turn, 1, role, err) : st;
}
