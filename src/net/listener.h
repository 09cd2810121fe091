#ifndef ENGRAM_NET_LISTENER_H
#define ENGRAM_NET_LISTENER_H

#include "base/buffer.h"

/* Opens a listening socket. A *port of 0 takes any that is free, and is set to it. */
engram_status engram_listen(const char *host, uint16_t *port, int *fd, engram_error *err);

/* Appends "http://HOST:PORT", where this machine's own clients find a listener. */
void engram_put_address(engram_buffer *url, const char *host, const char *port);

#endif
