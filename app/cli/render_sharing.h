/* The records of export, import and inspect, as people read them. */
#ifndef ENGRAM_CLI_RENDER_SHARING_H
#define ENGRAM_CLI_RENDER_SHARING_H

#include <jansson.h>

void engram_render_export(const json_t *record);
void engram_render_import(const json_t *record);
void engram_render_copy(const json_t *record);
void engram_render_inspect(const json_t *record);

#endif
