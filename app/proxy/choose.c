/* Choosing a request's slot, and saving what that will cost the others. */
#include "proxy/plan.h"

#include "base/number.h"

/* Room to leave in a cache that the slots share. */
enum { REPLY_TOKENS = 512 };

/* A slot that is only winding up a cancelled request is worth waiting for, if that is sent again.
 */
static bool is_open(const engram_plan *p, size_t slot)
{
    const engram_slot_view *view = &p->desk->slots[slot];
    if (p->order->slot >= 0 && p->prompt.n_tokens > 0 && slot != (size_t)p->order->slot)
        return false;
    return !view->is_busy || (p->can_pin && view->unsaved.visit &&
                              view->unsaved.visit->is_finished && engram_plan_continues(p, slot));
}

static bool is_less_precious(const engram_slot_view *a, const engram_slot_view *b)
{
    if ((a->tokens.size == 0) != (b->tokens.size == 0)) return a->tokens.size == 0;
    return a->used_ms < b->used_ms;
}

size_t engram_plan_choose(const engram_plan *p)
{
    const engram_slot_view *slots = p->desk->slots;
    size_t best = SIZE_MAX, spare = SIZE_MAX;
    for (size_t i = 0; i < p->desk->n_slots; i++) {
        if (!is_open(p, i)) continue;
        if (best == SIZE_MAX || engram_plan_offer(p, i) > engram_plan_offer(p, best) ||
            (engram_plan_offer(p, i) == engram_plan_offer(p, best) && engram_plan_continues(p, i)))
            best = i;
        if (spare == SIZE_MAX || is_less_precious(&slots[i], &slots[spare])) spare = i;
    }
    if (best == SIZE_MAX || engram_plan_continues(p, best) || !p->can_pin ||
        p->desk->empties_idle_slots)
        return best;
    size_t n_elsewhere = engram_max(engram_plan_offer(p, spare), p->found.n_tokens);
    return engram_plan_offer(p, best) > n_elsewhere + ENGRAM_FEW_TOKENS ? best : spare;
}

/* Short of cells, the server drops idle slots without a word. */
static bool is_crowded(const engram_plan *p)
{
    const engram_desk *desk = p->desk;
    size_t n = p->prompt.n_tokens;
    if (desk->form.is_known && desk->form.style.dialect.n_streams > 1) return false;
    for (size_t i = 0; i < desk->n_slots; i++)
        if (i != p->booking.slot) n += engram_n_tokens(&desk->slots[i].tokens);
    return n + REPLY_TOKENS > desk->n_context;
}

engram_status engram_plan_protect_others(const engram_plan *p, engram_error *err)
{
    engram_desk *desk = p->desk;
    size_t n_expected = engram_max(p->visit->n_held, p->found.n_tokens);
    bool may_stray = !p->can_pin && n_expected * ENGRAM_SIMILARITY <= p->prompt.n_tokens;
    /* The server would choose by tokens alone, whether or not it could rewind to them. */
    bool misleads = !p->can_pin && p->has_snapshots;
    bool erases = misleads || (!desk->empties_idle_slots && is_crowded(p));
    if (!desk->empties_idle_slots && !may_stray && !erases) return ENGRAM_OK;

    engram_status st = ENGRAM_OK;
    for (size_t i = 0; st == ENGRAM_OK && i < desk->n_slots; i++) {
        const engram_slot_view *view = &desk->slots[i];
        if (i == p->booking.slot || view->is_busy) continue;
        st = engram_save_before_loss(p->t, i, 0, err);
        if (st == ENGRAM_OK && erases && (view->tokens.size > 0 || view->was_restored))
            st = engram_slot_erase(p->t, i, err);
    }
    return st;
}

engram_status engram_plan_protect_own(engram_plan *p, engram_error *err)
{
    size_t slot = p->booking.slot;
    engram_status st = ENGRAM_OK;
    if (!engram_plan_continues(p, slot))
        st = engram_save_before_loss(p->t, slot, engram_plan_offer(p, slot), err);
    else if (p->has_snapshots && !p->desk->rewinds)
        st = engram_save_reply(p->t, slot, err);
    if (st == ENGRAM_OK) p->visit->n_held = engram_plan_offer(p, slot);
    return st;
}
