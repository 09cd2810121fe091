/* How a model's reply must begin, where its chat template does not see to that. Private to model/.
 *
 * `prompt` is what the template rendered, and `closing` its part from the user's message on. */
#ifndef ENGRAM_MODEL_REPLY_H
#define ENGRAM_MODEL_REPLY_H

#include "model/template.h"

/* What to append so that the answer comes next, or the thought if `chat` asks for one. The string
 * is static, and often empty. */
const char *engram_reply_start(const engram_chat *chat, const char *prompt, const char *closing);

bool engram_reply_must_call_tools(const char *closing);

#endif
