#include "memory/study.h"

#include "memory/batch.h"
#include "memory/handle.h"
#include "memory/opening.h"
#include "memory/prompt.h"
#include "memory/selftest.h"
#include "sketch/grinding.h"
#include "sketch/survey.h"

enum { PASSAGES_PER_STEP = 5 };
_Static_assert(ENGRAM_N_SAMPLES % PASSAGES_PER_STEP == 0, "the last step would be short");

typedef struct {
    engram_engine *engine;
    engram_survey *survey;
    engram_grinding *grinding;
    engram_buffer passages[ENGRAM_N_SAMPLES], sentences[ENGRAM_N_SAMPLES];
    size_t n_done, n_tokens;
} study;

static void advance(study *s, size_t n_tokens)
{
    s->n_done += n_tokens;
    engram_progress(&s->engine->memory->observer, "studying the model, once", "tokens", s->n_done,
                    s->n_tokens);
}

static engram_status tokenise_samples(study *s, engram_error *err)
{
    const engram_model *model = s->engine->model;
    engram_status st = ENGRAM_OK;
    for (size_t i = 0; st == ENGRAM_OK && i < ENGRAM_N_SAMPLES; i++) {
        const engram_sample *sample = &engram_samples[i];
        engram_model_tokenise(model, sample->sentence, strlen(sample->sentence), SIZE_MAX,
                              &s->sentences[i]);
        st = engram_prompt_tokens(model, "", sample->passage, SIZE_MAX, &s->passages[i], err);
        if (st == ENGRAM_OK) st = engram_buffer_status(&s->sentences[i], err);
        s->n_tokens += engram_n_tokens(&s->passages[i]) + engram_n_tokens(&s->sentences[i]);
    }
    return st;
}

static engram_status note_passage(size_t index, const engram_state *state, double cost_ms,
                                  void *user, engram_error *err)
{
    (void)index, (void)cost_ms;
    const study *s = user;
    engram_status st = engram_survey_add_passage(s->survey, state, err);
    return st == ENGRAM_OK ? engram_grinding_add_passage(s->grinding, state, err) : st;
}

static engram_status read_passages(study *s, size_t first, engram_error *err)
{
    engram_run runs[PASSAGES_PER_STEP];
    size_t n_tokens = 0;
    for (size_t i = 0; i < PASSAGES_PER_STEP; i++) {
        runs[i] = engram_run_of(&s->passages[first + i]);
        n_tokens += runs[i].n_tokens;
    }
    engram_status st = engram_read_alone(s->engine, runs, PASSAGES_PER_STEP, note_passage, s, err);
    if (st == ENGRAM_OK) advance(s, n_tokens);
    return st;
}

static engram_status try_sentence(study *s, size_t index, engram_error *err)
{
    const engram_geometry *geometry = &s->engine->geometry;
    engram_queries queries = {.n_tokens = engram_n_tokens(&s->sentences[index])};
    engram_context *context = NULL;
    engram_status st =
        engram_open_context(s->engine, ENGRAM_FOR_READING, queries.n_tokens, &context, err);
    for (size_t layer = 0; st == ENGRAM_OK && layer < geometry->n_layers; layer++)
        if (!engram_queries_want(&queries, geometry, layer)) st = engram_fail_nomem(err);
    if (st == ENGRAM_OK && !engram_grinding_want(s->grinding, &queries))
        st = engram_fail_nomem(err);

    if (st == ENGRAM_OK)
        st = engram_context_queries(context, s->sentences[index].data, &queries, err);
    uint32_t n_threads = s->engine->memory->n_threads;
    if (st == ENGRAM_OK)
        st = engram_survey_add_sentence(s->survey, index, &queries, n_threads, err);
    if (st == ENGRAM_OK)
        st = engram_grinding_add_sentence(s->grinding, index, &queries, n_threads, err);
    if (st == ENGRAM_OK) advance(s, queries.n_tokens);
    engram_queries_free(&queries);
    return st;
}

static engram_status find_heads(engram_engine *engine, engram_profile *profile, engram_lens *lens,
                                engram_error *err)
{
    study s = {engine, engram_survey_create(&engine->geometry),
               engram_grinding_create(&engine->geometry)};
    engram_status st = s.survey && s.grinding ? tokenise_samples(&s, err) : engram_fail_nomem(err);
    if (st == ENGRAM_OK) advance(&s, 0);
    for (size_t i = 0; st == ENGRAM_OK && i < ENGRAM_N_SAMPLES; i += PASSAGES_PER_STEP)
        st = read_passages(&s, i, err);
    for (size_t i = 0; st == ENGRAM_OK && i < ENGRAM_N_SAMPLES; i++) st = try_sentence(&s, i, err);
    if (st == ENGRAM_OK) engram_survey_choose(s.survey, profile);
    if (st == ENGRAM_OK && lens) engram_grinding_choose(s.grinding, lens);

    for (size_t i = 0; i < ENGRAM_N_SAMPLES; i++) {
        engram_buffer_free(&s.passages[i]);
        engram_buffer_free(&s.sentences[i]);
    }
    engram_survey_free(s.survey);
    engram_grinding_free(s.grinding);
    return st;
}

engram_status engram_study_model(engram_engine *engine, engram_profile *profile, engram_lens *lens,
                                 engram_error *err)
{
    *profile = (engram_profile){0};
    engram_status st = engram_test_splicing(engine, &profile->splices, err);
    bool searches = profile->splices;
    if (st == ENGRAM_OK && !searches) st = engram_test_searching(engine, &searches, err);
    return searches ? find_heads(engine, profile, lens, err) : st;
}
