#ifndef ENGRAM_MEMORY_DELETED_H
#define ENGRAM_MEMORY_DELETED_H

#include <stdbool.h>
#include <stdint.h>

/* Whether a file that was once at this absolute path, on this device, is gone for good and not just
 * out of reach. In doubt, it is not. `disk_is_here` says that the caller takes the device to be
 * mounted, perhaps under another number. */
bool engram_file_was_deleted(const char *file, uint64_t device, bool disk_is_here);

#endif
