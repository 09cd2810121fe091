/* A proxy for llama-server that keeps its prompts' KV in a store. docs/proxy.md describes it.
 *
 * The server compares every prompt with the tokens in its slot, and every slot file lists its own.
 * So a wrong guess at what a slot holds costs time, and never a reply. A request goes:
 *
 *     front.c   takes it, and will relay the reply
 *     order.c   finds its tokens
 *     usher.c   waits its turn at the model's desk, picks a slot, and restores what that lacks
 *     saving.c  later has the server save the slot, which scribe.c stores */
#ifndef ENGRAM_PROXY_PROXY_H
#define ENGRAM_PROXY_PROXY_H

#include "base/observer.h"

/* One request. It is told once its KV has been stored, or has turned out not to need it. */
typedef struct {
    const char *route;
    unsigned status; /* of the reply; 0 if the client left before its end */
    bool is_counted; /* whether the reply gave its number of cached tokens */
    size_t n_prompt, n_reused;
    size_t n_restored; /* those of the reused that came from the store */
    double ms_saved;
    uint64_t n_written;
    const char *remark; /* why the cache was no help, or "" */
} engram_proxy_line;

typedef struct {
    const char *upstream;       /* a URL; NULL if there is a command */
    const char *const *command; /* that starts the server, ended by NULL */
    const char *slot_folder;    /* may be NULL if there is a command */
    const char *host;
    uint16_t port; /* 0 for any */
    size_t max_body;

    /* These are called from any thread, but one at a time. */
    const engram_observer *observer; /* hears warnings, and ends the run */
    void (*on_listening)(const char *url, const char *upstream, void *user);
    void (*on_line)(const engram_proxy_line *line, void *user);
    void *user;
} engram_proxy_options;

/* Serves until it is cancelled, and then saves what is unsaved. Call it while the process has only
 * one thread. */
engram_status engram_proxy_run(const engram *memory, const engram_proxy_options *options,
                               engram_error *err);

#endif
