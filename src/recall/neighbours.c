/* "Yes, last Tuesday" shares no word with the question that it answers; the turn before it does. */
#include "recall/rank.h"
#include "store/context.h"

#include <math.h>

/* What a leader passes on to each place around it. An answer follows its question, and in a
 * conversation every other turn is the same speaker's. */
static const float shares[2 * ENGRAM_REACH + 1] = {0.15F, 0.2F, 0, 0.4F, 0.3F};

/* In bytes. A short passage leans on its context wholly, and a long one stands alone. */
enum { SHORT = 300, LONG = 600 };

static float dependence(size_t size)
{
    return fminf(1, fmaxf(0, ((float)LONG - (float)size) / (LONG - SHORT)));
}

engram_status engram_lend_to_neighbours(engram_ranking *ranking, const float *scores, float rate,
                                        float *gains, engram_error *err)
{
    const engram_field *field = &ranking->field;
    engram_status st = engram_field_best(field, scores, ENGRAM_N_LEADERS, &ranking->best, err);
    const engram_match *leaders = ranking->best.data;
    int64_t ids[ENGRAM_N_LEADERS] = {0};
    engram_surroundings around[ENGRAM_N_LEADERS];
    size_t n = 0;
    for (; st == ENGRAM_OK && n < engram_n_matches(&ranking->best) && leaders[n].score > 0; n++)
        ids[n] = field->ids[leaders[n].row];
    if (st == ENGRAM_OK) st = engram_store_surroundings_of(ranking->store, ids, n, around, err);
    for (size_t i = 0; st == ENGRAM_OK && i < n; i++) {
        const engram_place *places = around[i].places;
        for (size_t j = 0; j < ENGRAM_COUNT(shares); j++)
            gains[engram_field_find(field, places[j].passage)] +=
                rate * leaders[i].score * shares[j] * dependence(places[j].size);
    }
    return st;
}

engram_status engram_measure_leaning(const engram_ranking *ranking, size_t row, float *out,
                                     engram_error *err)
{
    engram_surroundings around;
    engram_status st =
        engram_store_surroundings(ranking->store, ranking->field.ids[row], &around, err);
    float lent = 0, most = 0;
    for (size_t j = 0; j < ENGRAM_COUNT(shares); j++) {
        lent += around.places[j].passage ? shares[j] * dependence(around.places[j].size) : 0;
        most += shares[j];
    }
    *out = lent / most;
    return st;
}

engram_status engram_heed_neighbours(engram_ranking *ranking, engram_error *err)
{
    engram_field *field = &ranking->field;
    float *part = engram_field_start_part(field, ENGRAM_PART_NEIGHBOURS, 0);
    if (!part) return engram_fail_nomem(err);
    engram_status st = engram_lend_to_neighbours(ranking, field->scores, 1, part, err);
    if (!engram_field_add_part(field, ENGRAM_PART_NEIGHBOURS))
        engram_field_drop_part(field, ENGRAM_PART_NEIGHBOURS);
    return st;
}
