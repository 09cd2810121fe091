/* Taking what store/barred.h bars out of the running. Only the leaders are looked up, so
 * the cost does not grow with the store. */
#include "recall/rank.h"

#include "store/barred.h"

#include <math.h>
#include <stdlib.h>

/* Looks up the leaders from the n_sound-th on, and counts those that stay. */
static engram_status sift(engram_ranking *r, size_t *n_sound, engram_error *err)
{
    const engram_match *leaders = (const engram_match *)r->best.data + *n_sound;
    size_t n = engram_n_matches(&r->best) - *n_sound;
    int64_t *ids = calloc(n, sizeof *ids);
    bool *barred = calloc(n, sizeof *barred);
    engram_status st = ids && barred ? ENGRAM_OK : engram_fail_nomem(err);
    for (size_t i = 0; st == ENGRAM_OK && i < n; i++) ids[i] = r->field.ids[leaders[i].row];
    if (st == ENGRAM_OK) st = engram_store_find_barred(r->store, r->scope, ids, n, barred, err);
    for (size_t i = 0; st == ENGRAM_OK && i < n; i++) {
        if (barred[i]) r->field.scores[leaders[i].row] = -INFINITY;
        *n_sound += !barred[i];
    }
    free(ids);
    free(barred);
    return st;
}

engram_status engram_exclude_barred(engram_ranking *ranking, size_t n_wanted, engram_error *err)
{
    size_t n_sound = 0;
    engram_status st = ENGRAM_OK;
    for (size_t n = n_wanted; st == ENGRAM_OK && n_sound < n_wanted; n *= 2) {
        st = engram_field_best(&ranking->field, ranking->field.scores, n, &ranking->best, err);
        size_t n_leaders = engram_n_matches(&ranking->best);
        if (st == ENGRAM_OK && n_leaders > n_sound) st = sift(ranking, &n_sound, err);
        if (n_leaders < n) break;
    }
    return st;
}
