/* Which disk a file is on. */
#ifndef ENGRAM_BASE_DISK_H
#define ENGRAM_BASE_DISK_H

#include <stdbool.h>
#include <stdint.h>

/* The disk that holds a file, or would if it were there. The path must be absolute, with no link
 * among its folders.
 *
 * The low 32 bits are the device's number. That is not enough, since a bind mount shares it, and a
 * restart may change it. So the rest say how many bytes of the path are the mount point: 0 for the
 * root. */
uint64_t engram_disk_of(const char *file);

/* Whether two disks of one path are mounted at the same place. */
static inline bool engram_disks_share_mount(uint64_t a, uint64_t b)
{
    return a >> 32 == b >> 32;
}

#endif
