/* The record of eval, as people read it. */
#ifndef ENGRAM_CLI_RENDER_EVAL_H
#define ENGRAM_CLI_RENDER_EVAL_H

#include <jansson.h>

void engram_render_eval(const json_t *record);

#endif
