/* Getting the server ready for a request. */
#ifndef ENGRAM_PROXY_USHER_H
#define ENGRAM_PROXY_USHER_H

#include "proxy/desk.h"

/* Waits for a slot, and fills it with what the store has of the prompt. The body may be changed to
 * ask for that slot. Forward it next, whatever happened: a failure only leaves a remark. */
void engram_usher(engram_office *office, engram_proxy_upstream up, engram_buffer *body,
                  engram_visit *visit);

/* Surveys the server ahead of its first request. A set-up that the user must correct is
 * ENGRAM_ERR_INVALID, and a server that may yet answer ENGRAM_ERR_NETWORK. */
engram_status engram_greet(engram_office *office, const char *credentials, engram_error *err);

/* ---- prepare.c ---- */

/* With the turn, at a desk that is up to date. Leaves the visit as the desk's pending one. */
engram_status engram_prepare(const engram_desk_turn *t, engram_order *order, engram_visit *visit,
                             engram_error *err);

/* ---- restore.c ---- */

/* What the store has of a prompt, once the scribe has finished anything that would add to more than
 * the n_had that are to be had anyway. */
engram_status engram_find_stored(const engram_desk_turn *t, engram_run prompt, size_t n_had,
                                 engram_found *found, engram_error *err);

/* Puts that in a slot, unless evaluating it beyond visit->n_held is quicker, and records the
 * outcome in the visit. A failure that leaves the server usable is only warned of. */
engram_status engram_restore(const engram_desk_turn *t, size_t slot, engram_visit *visit,
                             engram_found *found, engram_error *err);

/* Puts the conversation that was used last into an empty server's first slot, since it is the
 * likeliest to go on. Of a snapshot, there is no telling whether the next prompt will extend it. */
engram_status engram_preload(const engram_desk_turn *t, engram_error *err);

#endif
