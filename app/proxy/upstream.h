/* The proxy's own calls to llama-server.
 *
 * A refusal has the server's message, and is ENGRAM_ERR_UNSUPPORTED for 501, ENGRAM_ERR_NOT_FOUND
 * for 404, ENGRAM_ERR_NETWORK for those that say to come back or to bring a key, and otherwise
 * ENGRAM_ERR_MODEL. */
#ifndef ENGRAM_PROXY_UPSTREAM_H
#define ENGRAM_PROXY_UPSTREAM_H

#include "memory/depot.h"
#include "net/relay.h"
#include "proxy/counts.h"

#include <jansson.h>

typedef struct {
    const char *url;
    const char *model;       /* which only a router heeds; may be "" */
    const char *credentials; /* the client's, as lines of headers */
    bool may_load;           /* whether a router may load the model for this */
    engram_patron patron;
} engram_proxy_upstream;

/* Release *out with json_decref(); it is NULL on failure. */
engram_status engram_upstream_get(const engram_proxy_upstream *up, const char *path, json_t **out,
                                  engram_error *err);

/* Appends the tokens of a completion's `prompt`. */
engram_status engram_upstream_tokenise(const engram_proxy_upstream *up, json_t *prompt,
                                       engram_buffer *tokens, engram_error *err);

/* The prompt that the body of a chat completion makes. Release *out as above. */
engram_status engram_upstream_render(const engram_proxy_upstream *up, const char *body, size_t size,
                                     json_t **out, engram_error *err);

/* Has a slot evaluate some tokens, and generate nothing. With `afresh`, it reuses none. A slot of
 * -1 leaves the choice to the server. */
engram_status engram_upstream_prefill(const engram_proxy_upstream *up, int slot, engram_run tokens,
                                      bool afresh, engram_counts *out, engram_error *err);

/* `action` is "save" or "restore", with a file's name, or "erase". Sets *n to the tokens concerned.
 * A client's leaving does not interrupt it, or the server would still be using the file. */
engram_status engram_upstream_act(const engram_proxy_upstream *up, size_t slot, const char *action,
                                  const char *file, size_t *n, engram_error *err);

#endif
