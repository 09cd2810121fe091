/* The proxy's HTTP server, with a thread for each connection. */
#ifndef ENGRAM_PROXY_FRONT_H
#define ENGRAM_PROXY_FRONT_H

#include "proxy/desk.h"

typedef struct MHD_Daemon engram_front;

/* Takes the listening socket, even on failure. */
engram_status engram_front_start(engram_office *office, int listener, engram_front **out,
                                 engram_error *err);

/* Cancel the office first. Accepts NULL. */
void engram_front_stop(engram_front *front);

#endif
