#include "memory/coding_fit.h"

#include "base/number.h"
#include "memory/coding_scene.h"
#include "memory/handle.h"
#include "sketch/design.h"
#include "sketch/scenes.h"

#include <math.h>

enum {
    N_SCENES = ENGRAM_N_SCENES,
    MAX_TOKENS = 300, /* of a scene */
    SEQUEL = 64,
    MAX_BANDS = 10, /* of layers, each of which is disturbed by itself */

    /* For progress, in sequels: what the scenes take to play, and all that is likely to be done. */
    PLAYING_COST = 4,
    LIKELY_WORK = (2 * N_SCENES + 1) * PLAYING_COST + MAX_BANDS + 4 * N_SCENES
};

/* The mean bits of "auto". The first try is coarse, so that its loss stands out from the noise. */
#define FIRST_BITS 3.0F
#define BIT_STEP 0.125F
#define AIM (ENGRAM_KL_BUDGET * 3 / 4) /* so that the second is usually the last */

#define WORST_LOSS 100.0 /* stands for one that is not a number */

typedef struct {
    engram_engine *engine;
    engram_buffer texts[2 * N_SCENES + 1];
    size_t n_texts, work;
    engram_scene fitting[N_SCENES + 1], judging[N_SCENES];
    engram_queries queries[N_SCENES];
    engram_state prompts[N_SCENES];
    engram_state passages[N_SCENES + 1]; /* borrowed from the scenes */
    engram_census census;
} fit;

static void report(const fit *f, size_t total)
{
    engram_progress(&f->engine->memory->observer, "fitting the codec, once", "tokens",
                    f->work * SEQUEL, total * SEQUEL);
}

static void advance(fit *f, size_t work)
{
    f->work += work;
    report(f, engram_max(LIKELY_WORK, f->work) + 1);
}

static engram_status cast(fit *f, const char *text, size_t n_sequel, engram_scene *scene,
                          engram_error *err)
{
    engram_buffer *tokens = &f->texts[f->n_texts++];
    engram_model_tokenise(f->engine->model, text, strlen(text), SIZE_MAX, tokens);
    size_t n = engram_min(engram_n_tokens(tokens), MAX_TOKENS);
    size_t n_passage = n - engram_min(n_sequel, n / 2);
    const engram_token *all = tokens->data;
    *scene = (engram_scene){f->engine, {all, n_passage}, {all + n_passage, n - n_passage}};
    return engram_buffer_status(tokens, err);
}

/* ---- The census ---- */

static engram_status play_fitting(fit *f, size_t i, engram_error *err)
{
    engram_scene *scene = &f->fitting[i];
    engram_status st = cast(f, engram_fitting_scenes[i], SEQUEL, scene, err);
    f->queries[i].n_tokens = scene->sequel.n_tokens;
    for (size_t layer = 0; st == ENGRAM_OK && layer < f->engine->geometry.n_layers; layer++)
        if (!engram_queries_want(&f->queries[i], &f->engine->geometry, layer))
            st = engram_fail_nomem(err);
    if (st == ENGRAM_OK) st = engram_scene_play(scene, &f->queries[i], &f->prompts[i], err);
    advance(f, PLAYING_COST);
    return st;
}

/* One scene is enough for this: more did no better. */
static engram_status weigh_band(fit *f, size_t layer, size_t end, engram_error *err)
{
    const engram_scene *scene = &f->fitting[0];
    engram_state state;
    double loss = 0;
    engram_status st = engram_scene_code(scene, &engram_codec_exact, &state, err);
    if (st == ENGRAM_OK &&
        !engram_census_disturb(&f->census, &state, scene->kv.first_position, layer, end))
        st = engram_fail_nomem(err);
    if (st == ENGRAM_OK) st = engram_scene_judge(scene, &state, &loss, err);
    engram_state_free(&state);
    engram_census_calibrate(&f->census, layer, end, (float)fmin(fabs(loss), WORST_LOSS));
    advance(f, 1);
    return st;
}

static bool count_and_attend(fit *f)
{
    for (size_t i = 0; i <= N_SCENES; i++) f->passages[i] = f->fitting[i].kv;
    bool ok = engram_census_take(&f->census, f->passages, N_SCENES + 1);
    for (size_t i = 0; ok && i < N_SCENES; i++) {
        size_t first = f->passages[i].first_position;
        ok =
            engram_census_attend(&f->census, &f->prompts[i], first, first + f->passages[i].n_tokens,
                                 &f->queries[i], f->engine->memory->n_threads);
    }
    return ok;
}

static engram_status take_census(fit *f, engram_error *err)
{
    engram_status st = cast(f, engram_miscellany, 0, &f->fitting[N_SCENES], err);
    if (st == ENGRAM_OK) st = engram_scene_play(&f->fitting[N_SCENES], NULL, NULL, err);
    advance(f, PLAYING_COST);
    for (size_t i = 0; st == ENGRAM_OK && i < N_SCENES; i++) st = play_fitting(f, i, err);
    if (st == ENGRAM_OK && !count_and_attend(f)) st = engram_fail_nomem(err);

    size_t n_layers = f->engine->geometry.n_layers, n = engram_min(n_layers, MAX_BANDS);
    for (size_t i = 0; st == ENGRAM_OK && i < n; i++)
        st = weigh_band(f, i * n_layers / n, (i + 1) * n_layers / n, err);
    if (st == ENGRAM_OK) engram_census_temper(&f->census);
    return st;
}

/* ---- Judging ---- */

static engram_status judge(fit *f, const engram_codec *codec, float *out, engram_error *err)
{
    engram_status st = ENGRAM_OK;
    double sum = 0;
    for (size_t i = 0; st == ENGRAM_OK && i < N_SCENES; i++) {
        engram_state state;
        double loss = 0;
        st = engram_scene_code(&f->judging[i], codec, &state, err);
        if (st == ENGRAM_OK) st = engram_scene_judge(&f->judging[i], &state, &loss, err);
        engram_state_free(&state);
        sum += fmin(fabs(loss), WORST_LOSS);
        advance(f, 1);
    }
    *out = (float)(sum / N_SCENES);
    return st;
}

static engram_status set_standards(fit *f, engram_losses *losses, engram_error *err)
{
    engram_status st = ENGRAM_OK;
    for (size_t i = 0; st == ENGRAM_OK && i < N_SCENES; i++) {
        st = cast(f, engram_judging_scenes[i], SEQUEL, &f->judging[i], err);
        if (st == ENGRAM_OK) st = engram_scene_play(&f->judging[i], NULL, NULL, err);
        advance(f, PLAYING_COST);
    }
    if (st == ENGRAM_OK) st = judge(f, &engram_codec_f16, &losses->f16, err);
    return st == ENGRAM_OK ? judge(f, &engram_codec_int8, &losses->int8, err) : st;
}

/* Leaves the book with the fewest bits, from *bits up, that should cost no more than `most`. */
static float allot_within(const fit *f, engram_codebook *book, float most, float *bits)
{
    float cost = engram_design_allot_bits(book, &f->census, *bits);
    while (cost > most && *bits < ENGRAM_MAX_BITS) {
        *bits += BIT_STEP;
        cost = engram_design_allot_bits(book, &f->census, *bits);
    }
    return cost;
}

/* Each try's loss says how many bits the next should have. The first may lead to fewer. */
static engram_status find_bits(fit *f, engram_codebook *book, engram_losses *losses,
                               engram_error *err)
{
    float bits = FIRST_BITS, most = INFINITY;
    for (bool first = true;; first = false) {
        float cost = allot_within(f, book, most, &bits);
        engram_status st =
            cost < 0 ? engram_fail_nomem(err) : judge(f, &book->codec, &losses->own, err);
        float excess = losses->own - engram_noise_of(losses);
        if (st != ENGRAM_OK || bits >= ENGRAM_MAX_BITS || (!first && excess <= ENGRAM_KL_BUDGET))
            return st;
        most = excess > 0 ? cost * AIM / excess : INFINITY;
        bits = first ? ENGRAM_MIN_BITS : bits + BIT_STEP;
    }
}

/* If no number of bits is within the budget, int8 may be. */
static engram_status settle(fit *f, engram_codebook **book, engram_losses *losses,
                            engram_error *err)
{
    float limit = engram_noise_of(losses) + ENGRAM_KL_BUDGET;
    engram_status st = find_bits(f, *book, losses, err);
    if (st != ENGRAM_OK || losses->own <= limit) return st;

    bool int8 = losses->int8 <= limit;
    losses->own = int8 ? losses->int8 : losses->f16;
    engram_codebook_free(*book);
    *book = engram_codebook_new(int8 ? ENGRAM_CODEC_INT8 : ENGRAM_CODEC_F16, &f->engine->geometry);
    return *book ? ENGRAM_OK : engram_fail_nomem(err);
}

static engram_status design(fit *f, engram_codec_wish wish, engram_codebook **out,
                            engram_error *err)
{
    bool cold = wish.method == ENGRAM_CODEC_COLD;
    bool counts = cold || (wish.method == ENGRAM_CODEC_HADAMARD && !wish.plain);
    engram_status st = counts ? take_census(f, err) : ENGRAM_OK;
    if (st != ENGRAM_OK) return st;
    if (!counts)
        *out = engram_codebook_new(wish.method, &f->engine->geometry);
    else if (cold)
        *out = engram_design_cold(&f->census, f->engine->memory->n_threads);
    else
        *out = engram_design_hadamard(&f->census);
    if (*out && wish.key_bits) engram_design_fix_bits(*out, wish.key_bits, wish.value_bits);
    return *out ? ENGRAM_OK : engram_fail_nomem(err);
}

static engram_status make(fit *f, engram_codec_wish wish, engram_codebook **out, engram_error *err)
{
    engram_losses losses = {0};
    engram_status st = design(f, wish, out, err);
    if (st == ENGRAM_OK) st = set_standards(f, &losses, err);
    if (st != ENGRAM_OK) return st;
    st = wish.method == ENGRAM_CODEC_HADAMARD && !wish.key_bits
             ? settle(f, out, &losses, err)
             : judge(f, &(*out)->codec, &losses.own, err);
    if (st != ENGRAM_OK) return st;
    f->work = engram_max(LIKELY_WORK, f->work) + 1;
    report(f, f->work);
    (*out)->losses = losses;
    return engram_codebook_seal(*out, &f->engine->geometry, &f->engine->reading, err);
}

static void free_fit(fit *f)
{
    engram_census_free(&f->census);
    for (size_t i = 0; i < f->n_texts; i++) engram_buffer_free(&f->texts[i]);
    for (size_t i = 0; i <= N_SCENES; i++) engram_scene_free(&f->fitting[i]);
    for (size_t i = 0; i < N_SCENES; i++) {
        engram_scene_free(&f->judging[i]);
        engram_queries_free(&f->queries[i]);
        engram_state_free(&f->prompts[i]);
    }
}

engram_status engram_coding_fit(engram_engine *engine, engram_codec_wish wish,
                                engram_codebook **out, engram_error *err)
{
    engram_context *busy = engine->contexts[ENGRAM_FOR_READING];
    engine->contexts[ENGRAM_FOR_READING] = NULL;
    fit f = {engine};
    *out = NULL;
    advance(&f, 0);
    engram_status st = make(&f, wish, out, err);
    free_fit(&f);
    engram_drop_context(engine, ENGRAM_FOR_READING);
    engine->contexts[ENGRAM_FOR_READING] = busy;
    if (st == ENGRAM_OK) return st;
    engram_codebook_free(*out);
    *out = NULL;
    return st;
}
