/* A model's reading of the store: from each passage's KV, its tokens' codes and its fingerprint. */
#ifndef ENGRAM_MEMORY_PERUSE_H
#define ENGRAM_MEMORY_PERUSE_H

#include "memory/engine.h"

/* Makes whatever the engine's readers lack. The model is spared only for passages whose KV is
 * stored as f16 or int8. The engine has a reader, whose profile searches. */
engram_status engram_peruse(engram_engine *engine, engram_error *err);

#endif
