#include "base/uuid.h"

#include <stdio.h>
#include <sys/random.h>
#include <unistd.h>

engram_status engram_uuid_make(engram_uuid *out, engram_error *err)
{
    uint16_t n[8];
    if (getentropy(n, sizeof n) != 0) return engram_fail_errno(err, "random numbers");
    snprintf(out->text, sizeof out->text, "%04x%04x-%04x-4%03x-%04x-%04x%04x%04x", n[0], n[1], n[2],
             n[3] & 0xFFFU, (n[4] & 0x3FFFU) | 0x8000U, n[5], n[6], n[7]);
    return ENGRAM_OK;
}
