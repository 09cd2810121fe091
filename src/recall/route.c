#include "recall/route.h"

#include <math.h>

/* The probabilities at which a search earns nothing, and all. */
#define DOUBTFUL 0.05
#define CONVINCING 0.2

/* Of the best score. */
#define NEAR_ENOUGH 0.3
#define NEARLY_BEST 0.8

size_t engram_route_room(double probability, size_t most)
{
    double share = (probability - DOUBTFUL) / (CONVINCING - DOUBTFUL);
    return (size_t)(fmin(1, fmax(0, share)) * (double)most);
}

bool engram_route_admits(double score, double best)
{
    return score >= NEAR_ENOUGH * best;
}

bool engram_route_leads(double score, double best)
{
    return score >= NEARLY_BEST * best;
}
