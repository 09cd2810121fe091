/* Stage S4. The model never reads a document's metadata, but a query may name a date or a speaker.
 */
#include "recall/rank.h"
#include "store/context.h"
#include "text/labels.h"

#include <math.h>
#include <string.h>

/* What a label earns for each nat of its rarity: per standard deviation that the signals have, or
 * beside BM25 alone, where a word earns as much. */
#define WORTH 0.5F

enum { MAX_LABELS = 64, MAX_LABEL = 32 }; /* one bit each, and their bytes */

typedef struct {
    char labels[MAX_LABELS][MAX_LABEL + 1]; /* the query's */
    size_t n_labels;
    uint64_t found; /* in the metadata being looked at */
} mentions;

static size_t find_label(const mentions *m, const char *term, size_t size)
{
    size_t i = 0;
    while (i < m->n_labels &&
           (strlen(m->labels[i]) != size || memcmp(m->labels[i], term, size) != 0))
        i++;
    return i;
}

static void note_label(const char *term, size_t size, size_t offset, void *user)
{
    (void)offset;
    mentions *m = user;
    if (size > MAX_LABEL || m->n_labels == MAX_LABELS || find_label(m, term, size) < m->n_labels)
        return;
    char *label = memcpy(m->labels[m->n_labels], term, size);
    label[size] = '\0';
    m->n_labels += !engram_is_stop_word(label);
}

static void match_label(const char *term, size_t size, size_t offset, void *user)
{
    (void)offset;
    mentions *m = user;
    size_t i = find_label(m, term, size);
    if (i < m->n_labels) m->found |= UINT64_C(1) << i;
}

/* Writes a bit for each of the query's labels that each leader has. */
static engram_status look(const engram_ranking *r, uint64_t *found, engram_error *err)
{
    const engram_match *leaders = r->best.data;
    size_t n = engram_n_matches(&r->best);
    int64_t ids[ENGRAM_N_LEADERS] = {0};
    engram_buffer values[ENGRAM_N_LEADERS] = {0};
    for (size_t i = 0; i < n; i++) ids[i] = r->field.ids[leaders[i].row];
    mentions m = {0};
    engram_status st = engram_labels_each(r->clues->text, note_label, &m)
                           ? engram_store_labels_of(r->store, ids, n, values, err)
                           : engram_fail_nomem(err);
    for (size_t i = 0; i < n; i++) {
        m.found = 0;
        if (st == ENGRAM_OK && !engram_labels_each(engram_buffer_text(&values[i]), match_label, &m))
            st = engram_fail_nomem(err);
        found[i] = m.found;
        engram_buffer_free(&values[i]);
    }
    return st;
}

engram_status engram_heed_metadata(engram_ranking *ranking, engram_error *err)
{
    engram_field *field = &ranking->field;
    uint64_t found[ENGRAM_N_LEADERS] = {0};
    float *part = engram_field_start_part(field, ENGRAM_PART_METADATA, 0);
    if (!part) return engram_fail_nomem(err);
    engram_status st =
        engram_field_best(field, field->scores, ENGRAM_N_LEADERS, &ranking->best, err);
    if (st == ENGRAM_OK) st = look(ranking, found, err);

    /* Rarity is among the leaders, which are what a label has to tell apart. */
    const engram_match *leaders = ranking->best.data;
    size_t n = engram_n_matches(&ranking->best);
    for (size_t label = 0; st == ENGRAM_OK && label < MAX_LABELS; label++) {
        size_t n_with = 0;
        for (size_t i = 0; i < n; i++) n_with += found[i] >> label & 1;
        float gain =
            WORTH * fmaxf(1, ranking->weight) * logf(((float)n + 0.5F) / ((float)n_with + 0.5F));
        for (size_t i = 0; i < n; i++) part[leaders[i].row] += found[i] >> label & 1 ? gain : 0;
    }
    if (engram_field_add_part(field, ENGRAM_PART_METADATA))
        ranking->stages |= ENGRAM_STAGE_METADATA;
    else
        engram_field_drop_part(field, ENGRAM_PART_METADATA);
    return st;
}
