/* Starting libcurl, once for the process. Private to net/. */
#ifndef ENGRAM_NET_START_H
#define ENGRAM_NET_START_H

#include "base/error.h"

engram_status engram_net_start(engram_error *err);

#endif
