/* The folder through which slot files pass, to and from the server. Several proxies may share it.
 *
 * Each proxy's files begin with a name of its own, and it holds a lock under that name. So the next
 * to start can tell what one that was killed has left behind. */
#ifndef ENGRAM_PROXY_SPOOL_H
#define ENGRAM_PROXY_SPOOL_H

#include "base/file.h"

#include <stdatomic.h>

typedef struct {
    char *path; /* absolute */
    int folder, lock;
    char prefix[32];
    atomic_uint n_named;
} engram_spool;

typedef struct {
    char text[64];
} engram_spool_name;

/* Close it, even on failure. That removes its files. */
engram_status engram_spool_open(engram_spool *spool, const char *path, engram_error *err);
void engram_spool_close(engram_spool *spool);

/* These are safe in any thread. */
engram_spool_name engram_spool_new_name(engram_spool *spool);
engram_status engram_spool_create(const engram_spool *spool, const engram_spool_name *name, int *fd,
                                  engram_error *err);
engram_status engram_spool_map(const engram_spool *spool, const engram_spool_name *name,
                               engram_mapping *out, engram_error *err);
uint64_t engram_spool_size(const engram_spool *spool, const engram_spool_name *name); /* or 0 */
void engram_spool_remove(const engram_spool *spool, const engram_spool_name *name);

#endif
