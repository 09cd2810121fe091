/* One request's preparation, as prepare.c and its helpers share it. */
#ifndef ENGRAM_PROXY_PLAN_H
#define ENGRAM_PROXY_PLAN_H

#include "proxy/usher.h"

/* Left to itself, the server ignores a slot that has under a tenth of the prompt. */
enum { ENGRAM_SIMILARITY = 10 };

typedef struct {
    const engram_desk_turn *t;
    engram_desk *desk;
    engram_order *order;
    engram_visit *visit;
    engram_run prompt; /* empty unless it is to be cached */
    bool can_pin, has_snapshots;
    engram_found found;
    engram_booking booking;
} engram_plan;

static inline size_t engram_plan_offer(const engram_plan *p, size_t slot)
{
    return p->prompt.n_tokens > 0 ? engram_slot_offer(p->desk, &p->desk->slots[slot], p->prompt)
                                  : 0;
}

static inline size_t engram_plan_common(const engram_plan *p, size_t slot)
{
    return engram_run_common(engram_run_of(&p->desk->slots[slot].tokens), p->prompt);
}

/* Whether the prompt is the next of the conversation that a slot has. */
static inline bool engram_plan_continues(const engram_plan *p, size_t slot)
{
    size_t mark = p->desk->slots[slot].mark;
    return mark > 0 && engram_plan_common(p, slot) >= mark;
}

/* ---- choose.c ---- */

/* The slot with most to offer, unless that is another conversation's and one can be spared instead.
 * SIZE_MAX if all are busy. */
size_t engram_plan_choose(const engram_plan *p);

/* Saves what the chosen slot is about to lose, which also shows how its reply was tokenised. */
engram_status engram_plan_protect_own(engram_plan *p, engram_error *err);

/* Saves the other idle slots, if a task that starts now may empty or take them. */
engram_status engram_plan_protect_others(const engram_plan *p, engram_error *err);

/* ---- snapshots.c ---- */

/* Takes those that the prompt is worth, and sets the booking's mark. */
engram_status engram_plan_snapshots(engram_plan *p, engram_error *err);

#endif
