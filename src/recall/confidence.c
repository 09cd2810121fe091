#include "recall/confidence.h"

#include <math.h>

#define HIGH 0.85F
#define MEDIUM 0.4F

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

engram_judgement engram_judge(const engram_evidence *evidence)
{
    return engram_judgement_of(fminf(1, 3 * (1 - evidence->rival / evidence->score)));
}
