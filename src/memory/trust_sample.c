/* Reading some of a bundle's passages again, to see whether its KV and keys are of that text. */
#include "memory/trust.h"

#include "base/random.h"
#include "exchange/fault.h"
#include "memory/batch.h"
#include "memory/cut.h"
#include "memory/discrepancy.h"
#include "memory/format_bundle.h"
#include "sketch/keys.h"
#include "sketch/values.h"

#include <math.h>
#include <stdlib.h>
#include <sys/random.h>

enum { SAMPLE = 16, MAX_SAMPLE = SAMPLE * ENGRAM_BUNDLE_KV }; /* for each part, and in all */

/* In the units of discrepancy.h; docs/sharing.md has the measurements. */
#define NOISE 0.02F   /* of the model's arithmetic, between batches and machines */
#define LOSSIEST 0.3F /* that a codec is allowed, or a forged codebook would explain anything */
#define SKETCH_NOISE 0.25F /* keys are coded at 4 bits, and perhaps from int8 KV */

typedef struct {
    engram_trust *trust;
    size_t n;
    const engram_offered_passage *offers[MAX_SAMPLE];
    engram_buffer tokens[MAX_SAMPLE];
} sample;

static bool has(const engram_trust *t, const engram_offered_passage *offer, engram_bundle_part part)
{
    return offer->entries[part].bytes && !t->left[part];
}

/* Each passage with this part is as likely to be drawn as another, and the sender cannot know which
 * will be. Those drawn for one part are checked in all, so a later part seldom needs more. */
static void draw(sample *s, engram_bundle_part part, uint64_t *seed)
{
    engram_offered_passage *offers = s->trust->offers.data;
    size_t n = engram_n_offers(s->trust), n_wanted = SAMPLE, n_left = 0;
    for (size_t i = 0; i < n; i++) {
        if (!has(s->trust, &offers[i], part)) continue;
        n_wanted -= offers[i].sampled && n_wanted > 0;
        n_left += !offers[i].sampled;
    }
    for (size_t i = 0; i < n && n_left > 0; i++) {
        if (!has(s->trust, &offers[i], part) || offers[i].sampled) continue;
        offers[i].sampled = engram_random(seed) % n_left-- < n_wanted;
        n_wanted -= offers[i].sampled;
        if (offers[i].sampled) s->offers[s->n++] = &offers[i];
    }
}

static engram_status tokenise(const engram_stored_passage *passage, void *user, engram_error *err)
{
    sample *s = user;
    for (size_t i = 0; i < s->n; i++)
        if (s->tokens[i].size == 0 && engram_digest_equal(&s->offers[i]->passage, &passage->digest))
            return engram_passage_tokens(s->trust->engine->model, passage, &s->tokens[i], err);
    return ENGRAM_OK;
}

static engram_status tokenise_document(const engram_source_document *document, const char *space,
                                       void *s, engram_error *err)
{
    (void)space;
    return engram_cut_passages(document, tokenise, s, err);
}

static engram_status measure(const engram_state *truth, const engram_piece *piece, float *out,
                             engram_error *err)
{
    engram_state claim;
    engram_status st = engram_piece_decode(piece, truth->geometry, &claim, err);
    if (st == ENGRAM_OK) engram_kv_discrepancy(truth, &claim, out);
    engram_state_free(&claim);
    return st;
}

/* What the piece's own codec does to the truth is the yardstick. */
static engram_status judge_kv(engram_engine *engine, const engram_state *truth,
                              const engram_held *theirs, bool *agrees, engram_error *err)
{
    size_t n = truth->n_tokens;
    float *found = calloc(2 * n, sizeof *found);
    if (!found) return engram_fail_nomem(err);
    float *explained = found + n;
    engram_held ours = {.entry = theirs->entry};
    engram_status st = engram_held_make(engine, theirs->piece.codec, truth, &ours, err);
    if (st == ENGRAM_OK) st = measure(truth, &ours.piece, explained, err);
    if (st == ENGRAM_OK) st = measure(truth, &theirs->piece, found, err);
    *agrees = true;
    for (size_t i = 0; i < n; i++)
        *agrees &= found[i] <= 1.5F * fminf(explained[i], LOSSIEST) + NOISE;
    engram_buffer_free(&ours.made);
    free(found);
    return st;
}

static engram_status judge_print(const engram_engine *engine, const engram_digest *passage,
                                 const engram_buffer *ours, const engram_buffer *theirs,
                                 bool *agrees, engram_error *err)
{
    const engram_vector_space *space = &engine->prints.recipe.space;
    float *truth = calloc(2 * space->dim, sizeof *truth);
    if (!truth) return engram_fail_nomem(err);
    float *claim = truth + space->dim;
    engram_status st = engram_vector_decode(space, passage, ours->data, ours->size, truth, err);
    if (st == ENGRAM_OK)
        st = engram_vector_decode(space, passage, theirs->data, theirs->size, claim, err);
    *agrees = engram_print_discrepancy(truth, claim, space->dim) <= SKETCH_NOISE;
    free(truth);
    return st;
}

static engram_status judge_sketch(const engram_trust *t, const engram_digest *passage,
                                  engram_bundle_part part, const engram_state *truth,
                                  const engram_buffer *theirs, bool *agrees, engram_error *err)
{
    engram_engine *engine = t->engine;
    engram_buffer ours = {0};
    engram_status st = ENGRAM_OK;
    if (part == ENGRAM_BUNDLE_PRINTS) {
        st = engram_prints_encode(engine, truth, passage, &ours, err);
        if (st == ENGRAM_OK) st = judge_print(engine, passage, &ours, theirs, agrees, err);
    } else {
        engram_token_index index = engram_trust_index(t, part);
        st = part == ENGRAM_BUNDLE_KEYS
                 ? engram_keys_encode(&engine->profile, truth, passage, &ours, err)
                 : engram_values_encode(&engine->lens, truth, passage, &ours, err);
        *agrees = st == ENGRAM_OK &&
                  engram_codes_discrepancy(&index, truth->n_tokens, &ours, theirs) <= SKETCH_NOISE;
    }
    engram_buffer_free(&ours);
    return st;
}

static engram_status judge(engram_trust *t, const engram_offered_passage *offer,
                           engram_bundle_part part, const engram_state *truth, engram_error *err)
{
    engram_held theirs = {0};
    bool agrees = false;
    engram_status st = engram_trust_open(t, offer, part, &theirs, err);
    if (st == ENGRAM_OK)
        st = part == ENGRAM_BUNDLE_KV
                 ? judge_kv(t->engine, truth, &theirs, &agrees, err)
                 : judge_sketch(t, &offer->passage, part, truth, &theirs.made, &agrees, err);
    engram_buffer_free(&theirs.made);
    if (st != ENGRAM_OK || agrees) return st;
    return engram_fail_at(err, ENGRAM_ERR_CORRUPT, offer->entries[part].offset,
                          "an entry of %s is not what the model makes of its text, so nothing was "
                          "imported; leave out --trust-kv to take only the text",
                          engram_bundle_tensors[part].name);
}

static engram_status compare(size_t index, const engram_state *truth, double cost_ms, void *user,
                             engram_error *err)
{
    const sample *s = user;
    engram_trust *t = s->trust;
    engram_status st = ENGRAM_OK;
    t->ms_per_token += cost_ms / (double)(truth->n_tokens * s->n);
    for (engram_bundle_part part = ENGRAM_BUNDLE_KV; st == ENGRAM_OK && part > 0; part--)
        if (has(t, s->offers[index], part))
            st = engram_trust_excuse(t, part, judge(t, s->offers[index], part, truth, err));
    engram_progress(&t->memory->observer, "checking a sample", "passages", index + 1, s->n);
    return st;
}

engram_status engram_trust_sample(engram_trust *t, engram_error *err)
{
    uint64_t seed = 0;
    if (getentropy(&seed, sizeof seed) != 0) return engram_fail_errno(err, "random numbers");
    sample s = {t};
    for (engram_bundle_part part = ENGRAM_BUNDLE_KV; part > 0; part--) draw(&s, part, &seed);
    t->n_sampled = s.n;

    engram_run runs[MAX_SAMPLE];
    engram_status st = engram_bundle_each_row(t->file, UINT64_MAX, tokenise_document, &s, err);
    for (size_t i = 0; i < s.n; i++) runs[i] = engram_run_of(&s.tokens[i]);
    if (st == ENGRAM_OK) st = engram_read_alone(t->engine, runs, s.n, compare, &s, err);
    for (size_t i = 0; i < s.n; i++) engram_buffer_free(&s.tokens[i]);
    return st;
}
