#ifndef ENGRAM_CLI_RENDER_MODEL_H
#define ENGRAM_CLI_RENDER_MODEL_H

#include <jansson.h>

void engram_render_model(const json_t *record);

#endif
