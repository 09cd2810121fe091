/* Stage S2. The query's fingerprint moves some way towards its best hit's, and searches again. The
 * best hit can only gain by that, so it is the order of the others that changes. */
#include "recall/rank.h"

#include <math.h>
#include <stdlib.h>

#define PULL 0.3F   /* the paper's */
#define WORTH 0.25F /* of the best hit's score, for a cosine of 1 */

typedef struct {
    const engram_vector_space *space;
    float *vector;
    bool found;
} destination;

static engram_status take_vector(int64_t passage, const engram_digest *digest, const void *bytes,
                                 size_t size, void *user, engram_error *err)
{
    (void)passage, (void)err;
    destination *d = user;
    d->found = engram_vector_decode(d->space, digest, bytes, size, d->vector, NULL) == ENGRAM_OK;
    return ENGRAM_OK;
}

static engram_status search_again(engram_ranking *r, float *vector, engram_error *err)
{
    const engram_vector_query *query = &r->clues->fingerprint;
    const engram_match *first = r->best.data;
    engram_buffer scored = {0};
    bool loaded = false;
    for (size_t i = 0; i < query->source.space.dim; i++)
        vector[i] = PULL * vector[i] + (1 - PULL) * query->vector[i];
    engram_status st =
        engram_gallery_stock(r->fingerprints, r->store, r->scope, &query->source, &loaded, err);
    if (st == ENGRAM_OK)
        st = engram_gallery_nearest(r->fingerprints, r->store, r->scope, vector, ENGRAM_N_LEADERS,
                                    &scored, err);

    /* Only what a passage has over the last of them counts. */
    engram_scored *nearest = scored.data;
    for (size_t i = 0, n = engram_n_scored(&scored); i < n; i++)
        nearest[i].score = (nearest[i].score - nearest[n - 1].score) * WORTH * fabsf(first->score);
    if (st == ENGRAM_OK)
        st = engram_field_set_part(&r->field, ENGRAM_PART_TRAJECTORY, &scored, 0, err);
    engram_buffer_free(&scored);
    return st;
}

engram_status engram_correct_trajectory(engram_ranking *ranking, engram_error *err)
{
    const engram_vector_query *query = &ranking->clues->fingerprint;
    if (!query->vector) {
        engram_warn(ranking->observer, "the trajectory needs whitened fingerprints and a search by "
                                       "attention, so it is left out");
        return ENGRAM_OK;
    }
    engram_field *field = &ranking->field;
    size_t first = ((const engram_match *)ranking->best.data)->row;
    destination d = {&query->source.space, calloc(query->source.space.dim, sizeof *d.vector)};
    if (!d.vector) return engram_fail_nomem(err);
    engram_status st = engram_store_get_keys(ranking->store, field->ids[first],
                                             query->source.reader, take_vector, &d, err);
    if (st == ENGRAM_OK && d.found) st = search_again(ranking, d.vector, err);
    free(d.vector);
    if (st != ENGRAM_OK || !d.found) return st;

    /* It keeps its place, as the confidence was judged of it. */
    float *part = field->parts[ENGRAM_PART_TRAJECTORY];
    for (size_t i = 0; i < field->n; i++) part[first] = fmaxf(part[first], part[i]);
    engram_field_add_part(field, ENGRAM_PART_TRAJECTORY);
    ranking->stages |= ENGRAM_STAGE_TRAJECTORY;
    return ENGRAM_OK;
}
