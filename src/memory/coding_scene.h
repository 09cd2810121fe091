/* Measuring what a change to a passage's KV does to the predictions that follow it. */
#ifndef ENGRAM_MEMORY_CODING_SCENE_H
#define ENGRAM_MEMORY_CODING_SCENE_H

#include "kv/queries.h"
#include "memory/held.h"

/* A passage behind the opening, and the text that continues it. Start from {.engine, .passage,
 * .sequel}, whose tokens are borrowed. */
typedef struct {
    engram_engine *engine;
    engram_run passage, sequel;
    engram_state kv; /* the passage's, as the model left it */
    float *expected; /* from that KV: log-probabilities after each token of the sequel */
} engram_scene;

/* Reads the passage and then the sequel. Unless NULL, `queries` gets the sequel's in the layers
 * that it wants, and `whole` the state of all the prompt. Free everything, even on failure. */
engram_status engram_scene_play(engram_scene *scene, engram_queries *queries, engram_state *whole,
                                engram_error *err);
void engram_scene_free(engram_scene *scene);

/* Makes a state of the exact opening and the passage, once that has been through a codec. Free it,
 * even on failure. */
engram_status engram_scene_code(const engram_scene *scene, const engram_codec *codec,
                                engram_state *out, engram_error *err);

/* The mean KL divergence over the sequel, in nats, when it follows such a state. */
engram_status engram_scene_judge(const engram_scene *scene, const engram_state *state, double *loss,
                                 engram_error *err);

/* One token's share of that, for other ways of running the sequel. */
double engram_scene_divergence(const engram_scene *scene, size_t index, const float *logits);

#endif
