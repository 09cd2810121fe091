/* A depot: prefixes that a llama-server computed, kept in a store. It needs no model.
 *
 * They lie in chunks, as Engram's own do. But a chunk may be several slices, each growing from
 * another, so that a turn of a conversation adds its new tokens and nothing else.
 *
 * Any thread may find and fetch. One at a time may put and settle, and does not hold up the rest.
 */
#ifndef ENGRAM_MEMORY_DEPOT_H
#define ENGRAM_MEMORY_DEPOT_H

#include "base/file.h"
#include "exchange/slot.h"
#include "model/context.h"
#include "store/totals.h"

typedef struct engram_depot engram_depot;

/* Borrows the observer. Release *out with engram_depot_close(), which accepts NULL. */
engram_status engram_depot_open(const engram *memory, const engram_observer *observer,
                                engram_depot **out, engram_error *err);
void engram_depot_close(engram_depot *depot);

/* ---- depot_form.c ---- */

/* Whose KV a server makes, and how it lays that out. */
typedef struct {
    engram_digest maker;
    bool is_known; /* otherwise its files are kept whole, and the rest is not set */
    engram_slot_style style;
    engram_bank_shape shapes[ENGRAM_N_BANKS];
} engram_form;

/* Adds a model's or an adapter's file to a digest; or, failing with ENGRAM_ERR_NOT_FOUND, its path.
 */
engram_status engram_form_add_file(engram_digest *weights, const char *path,
                                   const engram_observer *observer, engram_error *err);

/* `probe` is the slot file of a fixed prompt, whose every bit depends on the server's settings. */
engram_status engram_form_learn(engram_form *form, const engram_digest *weights,
                                engram_mapping probe, engram_error *err);

static inline bool engram_form_has(const engram_form *form, engram_bank_kind kind)
{
    return form->shapes[kind].n_sides > 0;
}

/* Whether a state is good only at its exact length. */
static inline bool engram_form_has_snapshots(const engram_form *form)
{
    return !form->is_known || engram_form_has(form, ENGRAM_WINDOW) ||
           engram_form_has(form, ENGRAM_RECURRENT);
}

/* ---- depot_find.c ---- */

/* The longest start of some tokens that can be restored. Start from {0}, and free `parts`. */
typedef struct {
    size_t n_tokens;
    size_t n_shared; /* those that have chunks, which may reach beyond the last snapshot */
    uint64_t n_bytes;
    double cost_ms; /* that they once took to compute */
    engram_buffer parts;
} engram_found;

/* Replaces *found. */
engram_status engram_depot_find(engram_depot *depot, const engram_form *form, engram_run tokens,
                                engram_found *found, engram_error *err);

/* Fills `tokens`, which is empty, with those whose chunks were last put or fetched, if any. */
engram_status engram_depot_latest(engram_depot *depot, const engram_form *form,
                                  engram_buffer *tokens, engram_error *err);

/* ---- depot_fetch.c ---- */

/* Writes what was found as a slot file. If a part is damaged or gone, this is ENGRAM_ERR_CORRUPT or
 * ENGRAM_ERR_NOT_FOUND, nothing is written, and found->n_tokens falls to leave that part out. */
engram_status engram_depot_fetch(engram_depot *depot, const engram_form *form,
                                 const engram_token *tokens, engram_found *found, int fd,
                                 const char *name, engram_error *err);

/* ---- depot_put.c ---- */

/* Why a snapshot was taken, which decides how long it is kept. These numbers are stored. */
typedef enum {
    ENGRAM_LANDMARK, /* conversations share it, so only the budget removes it */
    ENGRAM_TURN,     /* before the reply to a user; a conversation keeps its last two */
    ENGRAM_REPLY,    /* after any reply; the snapshot before keeps its last two, which go with it */
    ENGRAM_STEP      /* before the reply to a tool; it goes once two turns or steps follow it */
} engram_role;

typedef struct {
    engram_mapping file; /* that the server saved */
    engram_run tokens;   /* that it holds */
    engram_role role;
    double ms_per_token;
} engram_deposit;

/* Stores what the depot lacks, and sets *n_written if any of it is kept. With ENGRAM_ERR_FULL, what
 * did fit is kept. */
engram_status engram_depot_put(engram_depot *depot, const engram_form *form,
                               const engram_deposit *deposit, uint64_t *n_written,
                               engram_error *err);

/* Records which parts were fetched, removes those that were damaged, and adds to the totals. */
engram_status engram_depot_settle(engram_depot *depot, const engram_totals *more,
                                  engram_error *err);

#endif
