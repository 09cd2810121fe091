#ifndef ENGRAM_BASE_UUID_H
#define ENGRAM_BASE_UUID_H

#include "base/error.h"

typedef struct {
    char text[sizeof "00000000-0000-4000-8000-000000000000"];
} engram_uuid;

/* One of version 4, which no one can guess. */
engram_status engram_uuid_make(engram_uuid *out, engram_error *err);

#endif
