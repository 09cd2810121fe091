/* A desk: what the proxy knows of one model's server, and of each of its slots.
 *
 * The server may give a slot to any request that it is sent, and by default empties all the idle
 * ones when it does. So requests take turns at the desk, and each is seen to be in its slot before
 * the next does anything. They still run side by side after that. */
#ifndef ENGRAM_PROXY_DESK_H
#define ENGRAM_PROXY_DESK_H

#include "base/monitor.h"
#include "proxy/order.h"
#include "proxy/scribe.h"

/* Fewer tokens than these are not worth a file. */
enum { ENGRAM_FEW_TOKENS = 32 };

/* The time that a smaller file takes tells of the machine's load, and not of what a file costs. */
enum { ENGRAM_TIMED_BYTES = 8 << 20 };

/* A request that has been put in a slot, or is on its way there. */
typedef struct {
    engram_visit *visit; /* held; NULL if there is none */
    size_t slot;
    size_t mark;        /* the tokens that its conversation's next prompt should share */
    size_t n_stored;    /* of its tokens, as far as is known */
    size_t n_common;    /* with what the slot had */
    size_t n_explained; /* the most that it could reuse from KV that is known to be exact */
    bool was_cut_short; /* the client left while the proxy had the slot evaluate its prompt */
    bool counts_on_rewind, is_pinned, was_disturbed, was_judged;
} engram_booking;

typedef struct {
    int64_t task; /* the server's number for its latest, or -1 */
    bool is_busy;
    engram_buffer tokens; /* that it starts with; none if that is not known */
    bool is_complete;     /* whether those are all, without a reply after them */
    size_t mark;          /* of its latest request */
    size_t floor;         /* the first mark since it was filled, from which it has checkpoints */
    bool was_restored;
    bool is_suspect; /* whether its KV may not be what evaluating its tokens would make ... */
    size_t n_exact;  /* ... after this many */
    double used_ms;
    double preloaded_ms_per_token; /* 0 unless it was filled ahead of any request */
    engram_booking unsaved;
} engram_slot_view;

typedef struct engram_waiter engram_waiter;

typedef struct engram_desk {
    /* These are under the office's monitor. */
    struct engram_desk *next;
    engram_digest name;
    engram_waiter *queue; /* the first has the turn */

    engram_tokeniser tokeniser;
    atomic_uint shut; /* a bit for each kind of route on which the cache is known to be no use */

    /* The rest belong to whoever has the turn. */
    engram_buffer model, credentials; /* of the latest request, for calls of the proxy's own */
    engram_digest instance;           /* changes when the server starts again */
    bool is_surveyed;
    double retry_ms, busy_since_ms; /* of a survey that failed, or is waiting */
    engram_error failure;

    engram_form form;
    engram_digest adapters;
    bool has_adapters;
    bool empties_idle_slots;
    bool rewinds; /* whether it keeps checkpoints of a window or a state */
    size_t n_context, n_slots;
    engram_slot_view *slots;
    engram_booking pending; /* forwarded, and not yet seen in a slot */

    double evaluating_ms, n_evaluated; /* lately */
    double restoring_ms_per_byte, saving_ms_per_token;
} engram_desk;

/* What all requests share. */
typedef struct {
    const char *url;
    engram_observer observer; /* is cancelled when the proxy stops */
    engram_ledger ledger;
    engram_spool spool;
    engram_depot *depot;
    engram_scribe *scribe;
    engram_monitor monitor; /* also announces the end of each visit */
    engram_desk *desks;     /* never removed before the end */
} engram_office;

/* A turn at a desk. */
typedef struct {
    engram_office *office;
    engram_desk *desk;
    engram_proxy_upstream up;
} engram_desk_turn;

struct engram_waiter {
    engram_waiter *next;
};

/* ---- desk.c ---- */

/* What /props says. */
typedef struct {
    engram_digest name, instance;
} engram_signature;

/* With `props`, which may be NULL, it also hands those over. A router that has been asked for no
 * model is ENGRAM_ERR_UNSUPPORTED. */
engram_status engram_sign(const engram_proxy_upstream *up, engram_signature *out, json_t **props,
                          engram_error *err);

engram_status engram_desk_named(engram_office *office, const engram_digest *name, engram_desk **out,
                                engram_error *err);
engram_desk *engram_desk_after(engram_office *office, const engram_desk *desk);
void engram_desks_free(engram_office *office);

/* Waits for the turn. End it, even on failure. */
engram_status engram_turn_begin(const engram_desk_turn *t, engram_waiter *waiter,
                                engram_error *err);
void engram_turn_end(const engram_desk_turn *t, engram_waiter *waiter);

/* Waits a while, or until some visit ends. */
engram_status engram_turn_pause(const engram_desk_turn *t, int64_t ms, engram_error *err);

/* Forgets the server, so that it will be surveyed again. */
void engram_desk_reset(engram_desk *desk);

/* ENGRAM_ERR_CONFLICT, and a reset, unless it is still the server that was surveyed. */
engram_status engram_desk_verify(const engram_desk_turn *t, engram_error *err);

static inline double engram_desk_ms_per_token(const engram_desk *desk)
{
    return desk->n_evaluated > 0 ? desk->evaluating_ms / desk->n_evaluated : 0;
}

/* ---- slots.c ---- */

/* Asks which task each slot has, and brings the views up to date. `own` is a slot in which the
 * proxy has itself just run a task, or SIZE_MAX. If the server has restarted, this is
 * ENGRAM_ERR_CONFLICT and a reset. */
engram_status engram_slots_look(const engram_desk_turn *t, size_t own, engram_error *err);

/* Looks until the pending request is in a slot, or is over. */
engram_status engram_slots_settle(const engram_desk_turn *t, engram_error *err);

void engram_slot_forget(engram_slot_view *slot);

/* The slot holds exactly these. */
void engram_slot_fill(engram_slot_view *slot, engram_run tokens);

engram_status engram_slot_erase(const engram_desk_turn *t, size_t slot, engram_error *err);

/* Whether a recurrent state may stand at the prompt's very end. The server would take it back by
 * one token, which aborts b9222. */
bool engram_slot_may_end_with(const engram_desk *desk, const engram_slot_view *slot,
                              engram_run prompt);

/* How many of a prompt's tokens the server is expected to reuse from a slot. */
size_t engram_slot_offer(const engram_desk *desk, const engram_slot_view *slot, engram_run prompt);

/* ---- lessons.c ---- */

void engram_learn_speed(engram_desk *desk, const engram_counts *counts);

/* Whether all that the server says it reused is known to be exact. */
bool engram_is_explained(const engram_desk *desk, const engram_booking *booking,
                         const engram_counts *counts);

/* Draws the lessons from a slot's last request, once, when that is finished. */
void engram_learn_from(const engram_desk_turn *t, engram_slot_view *slot);

/* ---- survey.c ---- */

/* Learns whose KV the server makes, and how it treats its slots. What they held is saved, and they
 * are left empty. A set-up that the user must correct is ENGRAM_ERR_INVALID. */
engram_status engram_survey(const engram_desk_turn *t, engram_error *err);

/* The digest of the adapters' paths and scales. `list` may be NULL, or takes the server's list. */
engram_status engram_ask_adapters(const engram_proxy_upstream *up, engram_digest *out,
                                  json_t **list, engram_error *err);

/* ---- saving.c ---- */

/* Whether saving a state of n tokens is quicker than evaluating n_new of them again. */
bool engram_is_worth_saving(const engram_desk *desk, size_t n, size_t n_new);

/* Has the server write a slot to a new file. On failure, or if *n is 0, there is none. */
engram_status engram_save_to_file(const engram_desk_turn *t, size_t slot, engram_spool_name *name,
                                  size_t *n, engram_error *err);

/* Hands such a file to the scribe, and completes the slot's view. `visit` may be NULL. */
engram_status engram_save_file(const engram_desk_turn *t, size_t slot,
                               const engram_spool_name *name, size_t n, engram_role role,
                               engram_visit *visit, engram_error *err);

/* Does both. A failure that leaves the server usable is only warned of. */
engram_status engram_save(const engram_desk_turn *t, size_t slot, engram_role role,
                          engram_visit *visit, engram_error *err);

/* Saves the work of a slot's last request, if any is unsaved. */
engram_status engram_save_reply(const engram_desk_turn *t, size_t slot, engram_error *err);

/* The same, if the slot is about to lose enough that lies beyond its first n_kept tokens. */
engram_status engram_save_before_loss(const engram_desk_turn *t, size_t slot, size_t n_kept,
                                      engram_error *err);

typedef enum {
    ENGRAM_WHILE_IDLE,  /* and only for as long as that lasts */
    ENGRAM_BEFORE_SWAP, /* a router may be about to unload any model */
    ENGRAM_BEFORE_EDIT, /* a client is about to change a slot or the adapters, unseen */
    ENGRAM_BEFORE_LOAD, /* ... or to restore a file of its own */
    ENGRAM_BEFORE_EXIT
} engram_occasion;

/* Saves every desk's unsaved slots. `slot` is the one that is to be edited or loaded, if any. */
void engram_save_all(engram_office *office, engram_occasion occasion, size_t slot,
                     engram_patron patron);

#endif
