/* Questions and turns as messages for an upstream server. */
#ifndef ENGRAM_MEMORY_BRIEFING_H
#define ENGRAM_MEMORY_BRIEFING_H

#include "memory/say.h"

/* Has the upstream answer a question from the result's hits, and counts the tokens there. `options`
 * are as the caller gave them. `reply` starts from {0}; free its text, even on failure. */
engram_status engram_brief_question(engram *memory, const char *question,
                                    const engram_ask_options *options, engram_result *result,
                                    engram_reply *reply, engram_error *err);

/* The same for a message, after its conversation's hot turns. */
engram_status engram_brief_turn(const engram_utterance *u, const engram_ask_options *options,
                                engram_reply *reply, engram_error *err);

#endif
