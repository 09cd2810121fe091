/* From a request to its route's handler. */
#ifndef ENGRAM_HTTP_DISPATCH_H
#define ENGRAM_HTTP_DISPATCH_H

#include "http/exchange.h"

/* Once the headers have come: finds the route, or gives the exchange a refusal. */
void engram_admit(engram_exchange *x);

/* Once the body has: does the work, and then as engram_send_reply(). */
bool engram_dispatch(engram_exchange *x);

#endif
