/* The records of chat and of the session commands, as people read them. */
#ifndef ENGRAM_CLI_RENDER_CHAT_H
#define ENGRAM_CLI_RENDER_CHAT_H

#include <jansson.h>

void engram_render_turn(const json_t *record); /* what follows the reply, which has streamed */
void engram_render_session(const json_t *record);
void engram_render_message(const json_t *record);
void engram_render_session_forget(const json_t *record);

#endif
