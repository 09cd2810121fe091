#include "recall/confidence.h"

#include <math.h>
#include <string.h>

#define HIGH 0.85F
#define MEDIUM 0.3F

engram_judgement engram_judgement_of(float probability)
{
    engram_confidence level =
        probability >= MEDIUM ? ENGRAM_CONFIDENCE_MEDIUM : ENGRAM_CONFIDENCE_LOW;
    return (engram_judgement){probability, probability >= HIGH ? ENGRAM_CONFIDENCE_HIGH : level};
}

engram_judgement engram_judgement_doubted(engram_judgement judgement)
{
    return engram_judgement_of(fminf(judgement.probability, MEDIUM / 2));
}

/* Twice as much is not twice as sure. */
static float damp(float amount)
{
    return log1pf(fmaxf(0, amount));
}

void engram_features_of(const engram_evidence *evidence, float features[ENGRAM_N_FEATURES])
{
    const engram_evidence *e = evidence;
    float n = fmaxf(1, (float)e->n_passages);
    /* The best standard scores grow with the store, about as its cube root. */
    float unit = (e->weight > 0 ? e->weight * cbrtf(n) : 1) / 3;
    const float all[] = {
        1,
        logf(n),
        damp(e->score / unit),
        damp((e->score - e->rival) / unit),
        damp(e->words),
        e->values,
        /* In a conversation, the turn with the question's words is often not the answer. */
        e->coverage * (1 - e->leaning),
        e->leaning,
    };
    _Static_assert(ENGRAM_COUNT(all) == ENGRAM_N_FEATURES, "every feature has a weight");
    memcpy(features, all, sizeof all);
}

/* Signals that have no calibration together are judged by the most of them that have. */
static const engram_calibration *find_calibration(uint32_t signals)
{
    for (size_t i = 0; i < engram_n_calibrations; i++)
        if ((engram_calibrations[i].signals & ~signals) == 0) return &engram_calibrations[i];
    return NULL;
}

engram_judgement engram_judge(const engram_evidence *evidence)
{
    const engram_calibration *calibration = find_calibration(evidence->signals);
    if (!calibration) return engram_judgement_of(0);
    float features[ENGRAM_N_FEATURES], logit = 0;
    /* The standard scores of a lone passage are all 0. It gets what the better of two would. */
    engram_evidence e = *evidence;
    if (e.n_passages == 1) e.score += e.weight;
    engram_features_of(&e, features);
    for (size_t i = 0; i < ENGRAM_N_FEATURES; i++) logit += calibration->weights[i] * features[i];
    float probability = 1 / (1 + expf(-logit));
    /* Of two documents that tie, either may be the one that is meant. */
    return engram_judgement_of(e.score > e.rival ? probability : fminf(probability, 0.5F));
}
