/* Each command's records, as people read them. */
#ifndef ENGRAM_CLI_RENDER_H
#define ENGRAM_CLI_RENDER_H

#include <jansson.h>

void engram_render_remember(const json_t *record);
void engram_render_serve(const json_t *record);
void engram_render_add(const json_t *record);
void engram_render_read(const json_t *record);
void engram_render_search(const json_t *record);
void engram_render_answer(const json_t *record); /* what follows it: the answer has streamed */
void engram_render_listing(const json_t *record);
void engram_render_document(const json_t *record);
void engram_render_feedback(const json_t *record);
void engram_render_forget(const json_t *record);
void engram_render_stats(const json_t *record);
void engram_render_check(const json_t *record);
void engram_render_gc(const json_t *record);
void engram_render_pull(const json_t *record);

/* Prints nothing unless the search was explained. */
void engram_render_parts(FILE *stream, const json_t *hit);

#endif
