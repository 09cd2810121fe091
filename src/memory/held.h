/* KV in hand: mapped from the store, or just computed and on its way there. */
#ifndef ENGRAM_MEMORY_HELD_H
#define ENGRAM_MEMORY_HELD_H

#include "base/clock.h"
#include "kv/piece.h"
#include "model/context.h"
#include "store/cold.h"

typedef struct engram_engine engram_engine;

/* Start from {0}, and fill in the entry. */
typedef struct {
    engram_kv_entry entry;
    engram_piece piece; /* has no tokens until it is fetched or made */
    engram_mapping stored;
    engram_buffer made;
    bool damaged; /* the store had something, which was of no use */

    /* The cold object that it was looked for in, if any, and what that held. */
    engram_cold_name cold_name;
    engram_buffer thawed;
} engram_held;

typedef struct {
    engram_held *items;
    size_t n;
} engram_held_list;

void engram_held_free(engram_held *held);

/* Makes n zeroed items. */
engram_status engram_held_list_init(engram_held_list *list, size_t n, engram_error *err);
void engram_held_list_free(engram_held_list *list);

/* Looks in the store. KV that is absent or unusable just leaves the piece empty; the second also
 * gives a warning. With no codec, it is a passage's, and may be of any that is movable. */
engram_status engram_held_fetch(engram_engine *engine, const engram_codec *codec, engram_held *held,
                                engram_error *err);

/* Encodes a state. */
engram_status engram_held_make(engram_engine *engine, const engram_codec *codec,
                               const engram_state *state, engram_held *held, engram_error *err);

/* Stores what was made and its piece's codebook, inside the caller's transaction. Warns, once a
 * call, if it cannot. */
engram_status engram_held_put(engram_engine *engine, const engram_held *held, engram_error *err);

/* Stores what was made and counts a use of each, in a transaction of its own. This is on the way to
 * an answer, so it does not wait for other writers, and a failure is only a warning. */
void engram_held_keep(engram_engine *engine, const engram_held *held, size_t n);

/* Counts their tokens as restored or as evaluated. Those `at_hand` are restored, whoever made them.
 */
void engram_count_held(engram_result *result, const engram_held_list *list, bool at_hand);

/* Makes a state of the pieces of `first` and then of `second`, which may be NULL. Free it, even on
 * failure. */
engram_status engram_held_splice(engram_engine *engine, const engram_held_list *first,
                                 const engram_held_list *second, bool transposed, engram_state *out,
                                 engram_error *err);

/* Replaces a context's contents with that state. */
engram_status engram_held_restore(engram_engine *engine, engram_context *context,
                                  const engram_held_list *first, const engram_held_list *second,
                                  engram_error *err);

/* KV that was only read ahead counts as a day old, so it evicts none that questions are using. */
static inline int64_t engram_date_read_ahead(void)
{
    return engram_epoch_us() - INT64_C(86400) * 1000000;
}

#endif
