/* The records of similar and export, for people. */
#ifndef ENGRAM_CLI_RENDER_PRINTS_H
#define ENGRAM_CLI_RENDER_PRINTS_H

#include <jansson.h>

void engram_render_similar(const json_t *record);

#endif
