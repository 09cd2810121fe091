/* Choosing a slot for a request, and getting that ready. */
#include "proxy/usher.h"

#include "base/number.h"

enum {
    PAUSE_MS = 50,
    OPENER_TOKENS = 16, /* at the end of a prompt, which a template may later rewrite */
    REPLY_TOKENS = 512, /* of room, in a cache that slots share */
    SIMILARITY = 10 /* left to itself, the server ignores a slot with under 1/10 of the prompt */
};

typedef struct {
    const engram_turn *t;
    engram_desk *desk;
    engram_order *order;
    engram_visit *visit;
    engram_run prompt; /* empty unless it is to be cached */
    bool can_pin, has_snapshots;
    engram_find found;
    engram_booking booking;
} plan;

static size_t offer(const plan *p, size_t slot)
{
    return p->prompt.n_tokens > 0 ? engram_slot_offer(p->desk, &p->desk->slots[slot], p->prompt)
                                  : 0;
}

static size_t common(const plan *p, size_t slot)
{
    return engram_run_common(engram_run_of(&p->desk->slots[slot].tokens), p->prompt);
}

/* Whether the prompt is the next of the conversation that a slot has. */
static bool continues(const plan *p, size_t slot)
{
    size_t mark = p->desk->slots[slot].mark;
    return mark > 0 && common(p, slot) >= mark;
}

/* A slot that is only winding up a cancelled request is worth waiting for, if that is sent again.
 */
static bool is_open(const plan *p, size_t slot)
{
    const engram_slot_view *view = &p->desk->slots[slot];
    if (p->order->slot >= 0 && p->prompt.n_tokens > 0 && slot != (size_t)p->order->slot)
        return false;
    return !view->is_busy || (p->can_pin && view->unsaved.visit &&
                              view->unsaved.visit->is_finished && continues(p, slot));
}

static bool is_less_precious(const engram_slot_view *a, const engram_slot_view *b)
{
    if ((a->tokens.size == 0) != (b->tokens.size == 0)) return a->tokens.size == 0;
    return a->used_ms < b->used_ms;
}

/* The slot with most to offer, unless that is another conversation's and one can be spared instead.
 * SIZE_MAX if all are busy. */
static size_t choose(const plan *p)
{
    const engram_slot_view *slots = p->desk->slots;
    size_t best = SIZE_MAX, spare = SIZE_MAX;
    for (size_t i = 0; i < p->desk->n_slots; i++) {
        if (!is_open(p, i)) continue;
        if (best == SIZE_MAX || offer(p, i) > offer(p, best) ||
            (offer(p, i) == offer(p, best) && continues(p, i)))
            best = i;
        if (spare == SIZE_MAX || is_less_precious(&slots[i], &slots[spare])) spare = i;
    }
    if (best == SIZE_MAX || continues(p, best) || !p->can_pin || p->desk->empties_idle_slots)
        return best;
    size_t n_elsewhere = engram_max(offer(p, spare), p->found.n_tokens);
    return offer(p, best) > n_elsewhere + ENGRAM_FEW_TOKENS ? best : spare;
}

static engram_status look_up(plan *p, size_t n_had, engram_error *err)
{
    if (p->prompt.n_tokens == 0) return ENGRAM_OK;
    return engram_find_stored(p->t, p->prompt, n_had, &p->found, err);
}

static engram_status await_slot(plan *p, engram_error *err)
{
    engram_status st = ENGRAM_OK;
    while (st == ENGRAM_OK && choose(p) == SIZE_MAX) {
        st = engram_turn_pause(p->t, PAUSE_MS, err);
        if (st == ENGRAM_OK) st = engram_slots_look(p->t, SIZE_MAX, err);
    }
    if (st == ENGRAM_OK) st = look_up(p, offer(p, choose(p)), err);
    if (st == ENGRAM_OK) p->booking.slot = choose(p);
    return st;
}

/* Short of cells, the server drops idle slots without a word. */
static bool is_crowded(const plan *p)
{
    const engram_desk *desk = p->desk;
    size_t n = p->prompt.n_tokens;
    if (desk->form.is_known && desk->form.style.dialect.n_streams > 1) return false;
    for (size_t i = 0; i < desk->n_slots; i++)
        if (i != p->booking.slot) n += engram_n_tokens(&desk->slots[i].tokens);
    return n + REPLY_TOKENS > desk->n_context;
}

/* Saves the other idle slots, if a task that starts now may empty or take them. */
static engram_status protect_others(const plan *p, engram_error *err)
{
    engram_desk *desk = p->desk;
    size_t n_expected = engram_max(p->visit->n_held, p->found.n_tokens);
    bool may_stray = !p->can_pin && n_expected * SIMILARITY <= p->prompt.n_tokens;
    /* The server would choose by tokens alone, whether or not it could rewind to them. */
    bool misleads = !p->can_pin && p->has_snapshots;
    bool must_erase = misleads || (!desk->empties_idle_slots && is_crowded(p));
    if (!desk->empties_idle_slots && !may_stray && !must_erase) return ENGRAM_OK;

    engram_status st = ENGRAM_OK;
    for (size_t i = 0; st == ENGRAM_OK && i < desk->n_slots; i++) {
        const engram_slot_view *view = &desk->slots[i];
        if (i == p->booking.slot || view->is_busy) continue;
        st = engram_save_before_loss(p->t, i, 0, err);
        if (st == ENGRAM_OK && must_erase && (view->tokens.size > 0 || view->was_restored))
            st = engram_slot_erase(p->t, i, err);
    }
    return st;
}

/* Saves what the chosen slot is about to lose. That also shows how its last reply was tokenised. */
static engram_status protect_own(plan *p, engram_error *err)
{
    size_t slot = p->booking.slot;
    engram_status st = ENGRAM_OK;
    if (!continues(p, slot))
        st = engram_save_before_loss(p->t, slot, offer(p, slot), err);
    else if (p->has_snapshots && !p->desk->rewinds)
        st = engram_save_reply(p->t, slot, err);
    if (st == ENGRAM_OK) p->visit->n_held = offer(p, slot);
    return st;
}

static engram_status fill(plan *p, engram_error *err)
{
    size_t slot = p->booking.slot;
    engram_slot_view *view = &p->desk->slots[slot];
    bool would_be_found =
        p->can_pin || p->desk->n_slots == 1 || p->found.n_tokens * SIMILARITY > p->prompt.n_tokens;
    engram_status st =
        would_be_found ? engram_restore(p->t, slot, p->visit, &p->found, err) : ENGRAM_OK;
    if (st != ENGRAM_OK) return st;

    size_t n_common = common(p, slot), n_offered = offer(p, slot);
    bool runs_on = n_common == engram_n_tokens(&view->tokens) && n_common > 0;
    if (p->visit->n_restored == 0) p->visit->n_held = n_offered;
    p->booking.n_stored = p->found.n_tokens;
    p->booking.n_explained = runs_on && !view->is_complete ? p->prompt.n_tokens : n_common;
    p->booking.counts_on_rewind =
        p->has_snapshots && n_offered > 0 && !(runs_on && view->is_complete);
    if (n_offered > 0) return ENGRAM_OK;

    /* A restored window lacks its older cells, and with --swa-full the server would not notice. */
    view->floor = 0;
    bool is_unsafe = p->desk->has_adapters || (p->has_snapshots && view->was_restored);
    return is_unsafe ? engram_slot_erase(p->t, slot, err) : ENGRAM_OK;
}

/* Has the server stop at a place that later prompts will share, and saves it there. */
static engram_status snap(plan *p, size_t end, engram_role role, engram_error *err)
{
    engram_visit *visit = p->visit;
    size_t slot = p->booking.slot, n_stored = p->booking.n_stored;
    size_t n_ready = engram_max(engram_max(visit->n_held, visit->n_restored), visit->n_prefilled);
    size_t least = n_ready + (role == ENGRAM_LANDMARK ? ENGRAM_FEW_TOKENS : 1);
    if (end < least || end <= n_stored || !engram_is_worth_saving(p->desk, end, end - n_stored))
        return ENGRAM_OK;

    engram_counts counts;
    engram_run start = {p->prompt.tokens, end};
    engram_status st = protect_others(p, err);
    if (st != ENGRAM_OK) return st;
    engram_slot_view *view = &p->desk->slots[slot];
    engram_visit_release(&view->unsaved.visit);
    st = engram_upstream_prefill(&p->t->up, p->desk->n_slots > 1 ? (int)slot : -1, start, false,
                                 &counts, err);
    if (st != ENGRAM_OK) return st;

    if (visit->n_prefilled == 0) visit->first_prefill = counts;
    visit->n_prefilled = p->booking.n_stored = end;
    engram_learn_speed(p->desk, &counts);
    engram_slot_fill(view, start);
    bool is_explained = visit->first_prefill.n_reused <= p->booking.n_explained;
    if (is_explained || !p->desk->has_adapters) st = engram_save(p->t, slot, role, visit, err);
    return st == ENGRAM_OK ? engram_slots_look(p->t, slot, err) : st;
}

static engram_status take_snapshots(plan *p, engram_error *err)
{
    const engram_upstream *up = &p->t->up;
    size_t preamble = 0, fork = p->found.n_shared;
    engram_status st = engram_order_turn(p->order, up, p->prompt, &p->booking.mark, err);
    size_t turn = p->booking.mark;
    if (st == ENGRAM_OK && !continues(p, p->booking.slot))
        st = engram_order_preamble(p->order, up, p->prompt, &preamble, err);
    if (st == ENGRAM_OK && preamble < turn) st = snap(p, preamble, ENGRAM_LANDMARK, err);
    /* Where a prompt has once left a stored one, far from any snapshot, others will too. */
    if (st == ENGRAM_OK && !p->order->chat && fork < turn) st = snap(p, fork, ENGRAM_LANDMARK, err);
    return st == ENGRAM_OK ? snap(p, turn, ENGRAM_TURN, err) : st;
}

/* A slot that is asked for by number is not filled from the server's own cache in RAM. */
static bool should_pin(const plan *p)
{
    if (!p->can_pin || p->desk->n_slots == 1) return false;
    return !p->desk->empties_idle_slots || p->has_snapshots || p->visit->n_restored > 0 ||
           p->desk->slots[p->booking.slot].is_busy;
}

static engram_status carry_out(plan *p, engram_error *err)
{
    engram_visit *visit = p->visit;
    bool is_cached = p->prompt.n_tokens > 0;
    engram_status st = await_slot(p, err);
    if (st == ENGRAM_OK) st = protect_own(p, err);
    if (st == ENGRAM_OK) st = protect_others(p, err);
    if (st == ENGRAM_OK && p->has_snapshots) st = look_up(p, visit->n_held, err);
    if (st == ENGRAM_OK) st = fill(p, err);
    if (st == ENGRAM_OK && is_cached && p->has_snapshots) st = take_snapshots(p, err);

    /* Other slots may have finished meanwhile. */
    if (st == ENGRAM_OK && p->desk->n_slots > 1 && visit->n_restored + visit->n_prefilled > 0) {
        st = engram_slots_look(p->t, p->booking.slot, err);
        if (st == ENGRAM_OK) st = protect_others(p, err);
    }
    if (st != ENGRAM_OK) return st;
    p->booking.is_pinned = is_cached && (p->order->slot >= 0 || should_pin(p));
    bool needs_number = p->booking.is_pinned && p->order->slot < 0;
    return needs_number ? engram_order_pin(p->order, p->booking.slot, err) : ENGRAM_OK;
}

engram_status engram_prepare(const engram_turn *t, engram_order *order, engram_visit *visit,
                             engram_error *err)
{
    engram_run prompt = engram_run_of(&visit->tokens);
    plan p = {.t = t,
              .desk = t->desk,
              .order = order,
              .visit = visit,
              .prompt = prompt,
              .can_pin = prompt.n_tokens > 0 && engram_order_takes_slot_number(order),
              .has_snapshots = engram_form_has_snapshots(&t->desk->form)};
    p.booking.mark = prompt.n_tokens - engram_min(prompt.n_tokens / 2, OPENER_TOKENS);
    engram_status st = carry_out(&p, err);
    engram_buffer_free(&p.found.parts);
    if (st != ENGRAM_OK) return st;
    p.booking.visit = engram_visit_hold(visit);
    t->desk->pending = p.booking;
    return ENGRAM_OK;
}
