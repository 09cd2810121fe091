/* Turning other APIs' requests into the chat completion that llama-server makes of them.
 *
 * The server shows the prompt only of a chat completion. These keep what can change a prompt, and
 * the result is never sent as a request: one that differs from the server's only loses the cache.
 * Each returns NULL for a request that is malformed or holds more than text. */
#ifndef ENGRAM_PROXY_CONVERT_H
#define ENGRAM_PROXY_CONVERT_H

#include <jansson.h>

json_t *engram_chat_from_messages(json_t *request);
json_t *engram_chat_from_responses(json_t *request);

#endif
