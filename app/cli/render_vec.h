/* The records of the vec commands, as people read them. */
#ifndef ENGRAM_CLI_RENDER_VEC_H
#define ENGRAM_CLI_RENDER_VEC_H

#include <jansson.h>

void engram_render_vec_build(const json_t *record);
void engram_render_vec_add(const json_t *record);
void engram_render_vec_remove(const json_t *record);
void engram_render_vec_search(const json_t *record);
void engram_render_vec_info(const json_t *record);

#endif
