/* The HTTP server's connections: a thread for each, with bounds on their number, bodies and time.
 */
#ifndef ENGRAM_HTTP_FRONT_H
#define ENGRAM_HTTP_FRONT_H

#include "http/server.h"

struct MHD_Daemon;

/* Borrows the server, and takes over the socket. */
engram_status engram_server_start(engram_server *server, int listener, struct MHD_Daemon **out,
                                  engram_error *err);

/* Takes no more requests, and waits for the replies to those in hand. Accepts NULL. */
void engram_server_stop(engram_server *server, struct MHD_Daemon *daemon);

#endif
