/* Downloading to a file, across interruptions. */
#ifndef ENGRAM_NET_DOWNLOAD_H
#define ENGRAM_NET_DOWNLOAD_H

#include "net/http.h"

typedef struct {
    const char *url, *path;
    uint64_t size;
    const char *activity; /* what progress is reported as */
    const engram_observer *observer;
} engram_download;

/* Brings the file up to its full size, keeping what it holds already, as does a failure. Whether
 * those bytes are the resource's is for the caller to check. */
engram_status engram_download_run(engram_http *http, const engram_download *download,
                                  engram_error *err);

/* Downloads a resource of unknown size into an open file, of which `path` is only the name. Here
 * `size` is the limit, past which it fails with ENGRAM_ERR_LIMIT. */
engram_status engram_download_unsized(engram_http *http, const engram_download *download, int fd,
                                      engram_error *err);

#endif
