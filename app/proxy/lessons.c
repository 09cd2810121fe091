/* Learning from what the server says it reused, which is the only proof that anything worked. */
#include "proxy/desk.h"

/* Older measurements count for half once this many more tokens have been evaluated. */
enum { MEMORY_TOKENS = 4096 };

/* A shorter prompt may rightly have no checkpoint in its second half. */
enum { CHECKPOINTED = 256 };

void engram_learn_speed(engram_desk *desk, const engram_counts *counts)
{
    if (counts->n_evaluated == 0 || counts->evaluating_ms <= 0) return;
    double kept = MEMORY_TOKENS / (double)(MEMORY_TOKENS + counts->n_evaluated);
    desk->evaluating_ms = kept * desk->evaluating_ms + counts->evaluating_ms;
    desk->n_evaluated = kept * desk->n_evaluated + (double)counts->n_evaluated;
}

static bool falls_short(const engram_counts *counts, size_t n_expected)
{
    return counts->has_reused && counts->n_reused < n_expected / 2;
}

static void give_up(const engram_desk_turn *t, const engram_booking *booking)
{
    engram_desk *desk = t->desk;
    const engram_proxy_route *route = booking->visit->route;
    bool went_astray = !booking->is_pinned && desk->n_slots > 1;
    const char *cause = "it has --no-cache-prompt; start it without";
    if (!desk->form.is_known || engram_form_has(&desk->form, ENGRAM_WINDOW))
        cause = "it drops a sliding window, or has --no-cache-prompt; start it with --swa-full";
    if (went_astray) cause = "it chose another slot; start it with --parallel 1";
    engram_ledger_warn(&t->office->ledger, ENGRAM_ON_REUSE,
                       "the server did not reuse the KV in its slot, so %s is not cached until it "
                       "restarts. Most likely %s",
                       route->path, cause);
    desk->shut |= 1U << route->kind;
}

bool engram_is_explained(const engram_desk *desk, const engram_booking *booking,
                         const engram_counts *counts)
{
    if (counts->has_reused) return counts->n_reused <= booking->n_explained;
    return !desk->has_adapters && !desk->slots[booking->slot].is_suspect;
}

/* The server does not tell apart the KV of different adapters, and --cache-reuse shifts KV. */
static void judge_origin(const engram_desk_turn *t, engram_slot_view *slot)
{
    engram_booking *booking = &slot->unsaved;
    bool is_exact = engram_is_explained(t->desk, booking, engram_visit_counts(booking->visit));
    if (!is_exact && (!slot->is_suspect || booking->n_common < slot->n_exact))
        slot->n_exact = booking->n_common;
    slot->is_suspect = !is_exact;
    if (is_exact) return;
    engram_error_set(&booking->visit->remark, ENGRAM_ERR_UNSUPPORTED,
                     "not stored, since the server may have shifted its KV, or got it elsewhere");
    engram_visit_release(&booking->visit);
    if (t->desk->has_adapters) engram_slot_forget(slot);
}

void engram_learn_from(const engram_desk_turn *t, engram_slot_view *slot)
{
    engram_desk *desk = t->desk;
    engram_booking *booking = &slot->unsaved;
    const engram_visit *visit = booking->visit;
    if (!visit || booking->was_judged || !visit->is_finished) return;
    booking->was_judged = true;
    engram_learn_speed(desk, &visit->reply);

    const engram_counts *first = engram_visit_counts(visit);
    bool is_fair = !booking->was_disturbed && slot == &desk->slots[booking->slot];
    if (!booking->was_disturbed &&
        (falls_short(first, visit->n_restored) || falls_short(&visit->reply, visit->n_prefilled))) {
        give_up(t, booking);
    } else if (is_fair && booking->counts_on_rewind && visit->n_held > CHECKPOINTED &&
               falls_short(first, visit->n_held)) {
        desk->rewinds = false;
        engram_ledger_warn(&t->office->ledger, ENGRAM_ON_REWINDING,
                           "the server could not go back to before a reply, so each turn is now "
                           "restored; --ctx-checkpoints would spare that");
    }
    judge_origin(t, slot);
}
